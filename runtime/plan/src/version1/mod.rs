//! Reads plans of format 1, which were programs over untyped registers, with jumps.
//!
//! [`format`] freezes what was stored, [`tables`] converts all but the code, [`typing`] finds what each
//! register holds, and [`code`] writes the instructions as Loops.

mod code;
mod format;
mod tables;
mod typing;

use crate::{Malformed, Plan};

pub fn translate(stored: format::Plan) -> Result<Plan, Malformed> {
    let mut plan = Plan::new(Some(stored.hardware.into()));
    plan.kernels = stored.kernels.into_iter().map(Into::into).collect();
    plan.checks = stored.checks.into_iter().map(Into::into).collect();
    let functions = stored.functions;
    plan.entries = stored.entries.into_iter().map(tables::entry).collect();
    let kinds = typing::infer(&functions, &plan.entries)?;
    for position in 0..functions.len() {
        plan.functions
            .push(code::function(&functions, &kinds, position)?);
    }
    for entry in &mut plan.entries {
        let wrapper = code::entry(entry, &kinds)?;
        entry.function = plan.functions.len() as u32;
        plan.functions.push(wrapper);
    }
    Ok(plan)
}
