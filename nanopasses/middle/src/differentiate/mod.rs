//! Automatic differentiation.

mod erase_custom_rules;

pub use erase_custom_rules::EraseCustomRules;

use arrc_ir::*;

/// Replaces each `jvp` and `vjp` by code that computes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExpandDerivatives;

impl Pass for ExpandDerivatives {
    type From = Program<Differentiable>;
    type To = Program<Differentiated>;
    const NAME: &'static str = "expand-derivatives";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        program.translate().map_err(|_| PassError::unsupported("arrc cannot differentiate yet"))
    }
}
