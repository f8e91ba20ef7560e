//! Ends a kernel, which makes it a job.

use super::thread::Thread;
use crate::imperative::{Source, Step, any_step};
use crate::job::{Failure, Grid, Job, Needs, Quantity};
use arrc_ir::{Operator, PassError, ScalarType};

impl Thread<'_> {
    pub fn finish(mut self, points: Quantity, grid: Grid) -> Result<Job<Needs>, PassError> {
        if !matches!(grid, Grid::Threads) && self.arenas.in_use() && !self.arenas.by_workgroups {
            self.fault("threads that work together need arrays of their own");
        }
        self.watch_for_cut_loops();
        let Self {
            context,
            origin,
            code,
            call,
            needs: scratch,
            logs,
            error,
            ..
        } = self;
        error.map_or(Ok(()), Err)?;
        let apply = |(number, log)| Thread::new(context, origin).apply_log(number, log);
        let followers = logs
            .iter()
            .enumerate()
            .map(apply)
            .collect::<Result<_, _>>()?;
        Ok(Job {
            kernel: code.finish(),
            call,
            memory: Needs {
                points,
                grid,
                scratch,
            },
            followers,
        })
    }

    /// A driver that caps the iterations of a kernel runs this last loop only once when the cap was reached.
    fn watch_for_cut_loops(&mut self) {
        let loops = |step: &Step| {
            matches!(
                step,
                Step::For { .. } | Step::Loop(_) | Step::Exchange { .. }
            )
        };
        // Operations on 64 bits may have loops of their own.
        if self.tuning.hardware.cuts_loops
            && (any_step(&self.code.kernel.body, loops)
                || self.code.kernel.variables.contains(&ScalarType::F64))
        {
            let (runs, zero) = (
                self.code.cell_with(0u32.into()),
                self.code.define(ScalarType::U32, Source::Zero),
            );
            let bound = self.code.binary(Operator::Add, zero, 3u32);
            self.for_range(0u32.into(), bound, 1u32.into(), |thread, counter| {
                thread.code.set(runs, counter)
            });
            let last = self.code.get(runs);
            let whole = self.code.binary(Operator::Equal, last, 2u32);
            self.require(whole, Failure::LoopCut, &[]);
        }
    }
}
