//! Writes the host's code: the statements outside launches, and for each launch the dispatch of its job.

mod dispatch;
mod host;
mod instructions;

use crate::imperative::Imperative;
use crate::job::{Jobs, Room};
use arrc_ir::*;
use arrc_plan::{FORMAT_VERSION, Plan};

pub struct WriteHostCode;

impl Pass for WriteHostCode {
    type From = Jobs<Room>;
    type To = Imperative;
    const NAME: &'static str = "write-host-code";

    fn run(&self, jobs: Self::From) -> Result<Self::To, PassError> {
        let program = &jobs.program;
        let entry = |entry: &Entry| arrc_plan::Entry {
            name: entry.name.clone(),
            function: entry.function.0,
            consumes: program.function(entry.function).consumes.iter().map(|position| *position as u32).collect(),
            signature: entry.signature.clone(),
        };
        let plan = Plan {
            format_version: FORMAT_VERSION,
            hardware: jobs.hardware,
            entries: program.entries.iter().map(entry).collect(),
            functions: Vec::new(),
            kernels: Vec::new(),
            checks: Vec::new(),
        };
        let mut output = Imperative { plan, kernels: Vec::new() };
        for function in &program.functions {
            let function = host::lower(&jobs, function, &mut output)?;
            output.plan.functions.push(function);
        }
        Ok(output)
    }
}
