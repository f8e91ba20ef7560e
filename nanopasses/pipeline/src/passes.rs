//! Every pass, in order.
//!
//! `then` runs a pass that the rest depend on. `optional` runs one that only makes the program faster: it
//! keeps the language, so if its output does not verify, the driver carries on with its input.

use crate::textual::NotYet;
use crate::{Flow, Source};
use arrc_ir::{Core, Differentiable, Program};
use arrc_middle as middle;
use arrc_plan::Plan;

/// Decides whether the program is valid. This is all that `arrc check` runs.
pub fn check(source: Flow<Source>) -> Flow<Source> {
    source.then(NotYet::default())
}

/// From Futhark to the first core language.
pub fn front_end(source: Flow<Source>) -> Flow<Program<Differentiable>> {
    check(source).then(NotYet::default())
}

/// Differentiates, simplifies and fuses. The interpreter runs what comes out.
pub fn middle_end(program: Flow<Program<Differentiable>>) -> Flow<Program<Core>> {
    program
        .optional(middle::InlineFunctions::default())
        .optional(middle::FoldConstants::default())
        .optional(middle::SimplifyIndexing::default())
        .optional(middle::ShareExpressions::default())
        .optional(middle::DropDeadCode::default())
        .optional(middle::HoistInvariants::default())
        .optional(middle::RemoveCopies::default())
        .then(middle::ExpandDerivatives)
        .then(middle::EraseCustomRules)
        .optional(middle::Simplify::default())
        .optional(middle::DropDeadFunctions::default())
        .optional(middle::ReduceAccumulations::default())
        .optional(middle::FuseVertically::default())
        .optional(middle::FuseHorizontally::default())
}

/// From array programs to kernels and a host plan.
pub fn back_end(program: Flow<Program<Core>>) -> Flow<Plan> {
    program.then(NotYet::default())
}
