//! Writes the body of each launch as an imperative kernel, and notes what the host must give it.
//!
//! ```text
//! launch i < n do          kernel: if thread < n then m1[thread] <- m0[thread] + 1
//!   xs[i] + 1        =>    scalars n; arrays xs, ys; needs threads for n points
//! ```
//!
//! | File | Writes |
//! | --- | --- |
//! | [`points`], [`workgroups`], [`tiles`], [`rows`] | a launch: by threads, by segments, by tiles or by rows |
//! | [`statements`], [`control`], [`carry`], [`sums`], [`traces`] | the statements that one thread runs |
//! | [`accumulate`], [`bins`], [`log`] | updates of shared arrays |
//! | [`arena`], [`swap`] | a thread's own arrays |
//! | [`thread`], [`work`], [`steps`], [`finish`] | a kernel's arguments, its cost, its loops and copies, and its end |
//!
//! [`view`], [`state`] and [`tile`] hold the types that these share, and [`context`] the answers of the analyses.

mod accumulate;
mod arena;
mod bins;
mod carry;
mod context;
mod control;
mod finish;
mod log;
mod points;
mod rows;
mod staging;
mod state;
mod statements;
mod steps;
mod sums;
mod swap;
mod thread;
mod tile;
mod tiles;
mod traces;
mod view;
mod work;
mod workgroups;

use crate::job::{Job, Jobs, Needs};
use crate::{operators::combines, tuning::Tuning};
use arrc_ir::*;
use context::Context;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use thread::Thread;

pub struct ExpandKernels(pub Tuning);

impl Pass for ExpandKernels {
    type From = Program<Tiled>;
    type To = Jobs<Needs>;
    const NAME: &'static str = "expand-kernels";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        let (mut called, mut launches) = (
            FxHashSet::default(),
            vec![Vec::new(); program.functions.len()],
        );
        for (function, launches) in program.functions.iter().zip(&mut launches) {
            function
                .body
                .for_each_statement(&mut |statement| match &statement.expression {
                    Expression::Call { function, .. } => drop(called.insert(function.index())),
                    Expression::Launch(_, launch) => launches.push((statement, launch)),
                    _ => {}
                });
        }
        let (mut jobs, mut numbers) = (IndexMap::new(), 0..);
        for (position, launches) in launches
            .into_iter()
            .enumerate()
            .filter(|(_, launches)| !launches.is_empty())
        {
            let function = &program.functions[position];
            let context = Context::new(&program, function, called.contains(&position), &self.0);
            let prefix = function
                .name
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            for (statement, launch) in launches {
                let mut job = expand(&context, statement, launch)
                    .map_err(|error| error.or_at(statement.origin))?;
                let kernels = [&mut job.kernel]
                    .into_iter()
                    .chain(job.followers.iter_mut().map(|job| &mut job.kernel));
                kernels
                    .zip(&mut numbers)
                    .for_each(|(kernel, number)| kernel.name = format!("{prefix}_{number}"));
                jobs.insert(statement.key(), job);
            }
        }
        Ok(Jobs {
            program,
            hardware: self.0.hardware,
            jobs,
        })
    }
}

fn expand<'a>(
    context: &'a Context<'a>,
    statement: &'a Statement<Tiled>,
    launch: &'a Launch<Tiled>,
) -> Result<Job<Needs>, PassError> {
    let (mut thread, names, map) = (
        Thread::new(context, statement.origin),
        &statement.names,
        &launch.map,
    );
    thread.parts.push(context.launch(statement)?);
    thread.may_rewrite = accumulate::updates_repeatedly(thread.names, &map.body);
    thread.pass_work(map);
    match launch.tiling {
        Some((_, Tiling::Tiles(shape))) => thread.tiles(names, map, shape),
        Some((_, Tiling::Workgroups)) => thread.by_workgroups(names, map),
        None if map.outputs.iter().any(combines) => thread.workgroups(names, map),
        None => thread.points(names, map),
    }
}
