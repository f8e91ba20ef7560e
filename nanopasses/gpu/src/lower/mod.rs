//! Lowers launches to imperative kernels, and everything around them to the host's plan.
//!
//! | File | Lowers |
//! | --- | --- |
//! | [`host`], [`instructions`] | the statements outside launches |
//! | [`points`], [`workgroups`], [`tiles`], [`rows`] | a launch: by threads, by segments, by tiles or by rows |
//! | [`thread`], [`control`] | the statements that one thread runs |
//! | [`view`] | arrays, as index functions over memory |
//! | [`arena`], [`swap`] | a thread's own arrays |
//! | [`accumulate`], [`bins`], [`log`] | updates of shared arrays |
//! | [`dispatch`] | the host code around a kernel, which reruns it if it ran out of room |

mod accumulate;
mod arena;
mod bins;
mod control;
mod dispatch;
mod host;
mod instructions;
mod log;
mod points;
mod rows;
mod swap;
mod thread;
mod tiles;
mod view;
mod workgroups;

pub(crate) use workgroups::MOST_SHARED_SCALARS;

use crate::{Tuning, imperative::Imperative};
use arrc_ir::*;
use arrc_plan::{FORMAT_VERSION, Plan};

pub struct ExpandKernels(pub Tuning);

impl Pass for ExpandKernels {
    type From = Program<Tiled>;
    type To = Imperative;
    const NAME: &'static str = "expand-kernels";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        let entry = |entry: &Entry| arrc_plan::Entry {
            name: entry.name.clone(),
            function: entry.function.0,
            consumes: program.function(entry.function).consumes.iter().map(|position| *position as u32).collect(),
            signature: entry.signature.clone(),
        };
        let plan = Plan {
            format_version: FORMAT_VERSION,
            hardware: self.0.hardware,
            entries: program.entries.iter().map(entry).collect(),
            functions: Vec::new(),
            kernels: Vec::new(),
            checks: Vec::new(),
        };
        let mut output = Imperative { plan, kernels: Vec::new() };
        let mut is_called = vec![false; program.functions.len()];
        for caller in &program.functions {
            caller.body.for_each_statement(&mut |statement| {
                if let Expression::Call { function, .. } = statement.expression {
                    is_called[function.index()] = true;
                }
            });
        }
        for (position, is_called) in is_called.into_iter().enumerate() {
            let function = host::lower(&program, FunctionId(position as u32), !is_called, &self.0, &mut output)?;
            output.plan.functions.push(function);
        }
        Ok(output)
    }
}
