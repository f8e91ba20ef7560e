//! Writes each kernel as WGSL, which completes the plan.

mod bindings;
mod emitter;
mod memory;
mod nesting;
pub mod scalars;

use crate::imperative::Imperative;
use arrc_ir::{Pass, PassError};
use arrc_plan::Plan;
use emitter::emit;

pub struct EmitWgsl;

impl Pass for EmitWgsl {
    type From = Imperative;
    type To = Plan;
    const NAME: &'static str = "emit-wgsl";

    fn run(&self, Imperative { mut plan, kernels }: Self::From) -> Result<Self::To, PassError> {
        let hardware = plan
            .hardware
            .ok_or_else(|| PassError::internal("kernels have no device"))?;
        plan.kernels = kernels
            .into_iter()
            .map(|kernel| emit(&nesting::limit(kernel), &hardware))
            .collect();
        Ok(plan)
    }
}
