//! Infers types, and ignores their sizes: Hindley-Milner, with overloaded literals and records and sums that
//! are known in part.
//!
//! ```text
//! def first p = let (a, _) = p in a[0]     =>     def first 't₁ 't₂ (p: ([]t₁, t₂)) : t₁ = ...
//! ```
//!
//! Top-level definitions are generalised. A local function is polymorphic only in the type parameters that it declares.

mod checker;
mod expression;
mod hints;
mod items;
mod mismatch;
mod pattern;
mod unify;
mod variables;

use crate::session::Session;
use crate::{resolved, typed};
use arrc_ir::{Pass, PassError};
use std::sync::Arc;

pub struct InferTypes<'a>(pub &'a Session<'a>);

impl Pass for InferTypes<'_> {
    type From = resolved::Program;
    type To = typed::Program;
    const NAME: &'static str = "infer-types";

    fn run(&self, mut resolved: resolved::Program) -> Result<typed::Program, PassError> {
        let mut found = checker::Found::new(std::mem::take(&mut resolved.symbols));
        for at in 0..resolved.items.len() {
            found
                .faults
                .spread_to(Arc::make_mut(&mut resolved.items[at]), &resolved.modules);
            while let Err(error) =
                checker::Checker::new(self.0, &resolved, &resolved.items[at], &mut found).item()
                && found.faults.blame(
                    Arc::make_mut(&mut resolved.items[at]),
                    *error,
                    &found.symbols,
                    self.0,
                )
            {}
        }
        resolved.symbols = found.symbols;
        self.0.unless_rejected(typed::Program {
            resolved,
            types: found.types,
        })
    }
}
