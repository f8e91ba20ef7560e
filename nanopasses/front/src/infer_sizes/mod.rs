//! Infers the sizes in types whose skeletons are known, and finds where unknown sizes come into being.
//!
//! ```text
//! def evens (xs: []i32) = filter even xs     =>     def evens [d₁] (xs: [d₁]i32) : ?[d₂].[d₂]i32 = ...
//! ```
//!
//! It is unification, one item at a time and in one walk. Each file here holds one family of rules.

mod annotation;
mod apply;
mod arrays;
mod branch;
mod checker;
mod choices;
mod expression;
mod function;
mod items;
mod loops;
mod matching;
mod mismatch;
mod pattern;
mod placeholders;
mod sizes;
mod unify;
mod variables;

use crate::session::Session;
use crate::{sized, typed};
use arrc_ir::{Pass, PassError};
use checker::{Checker, Found};
use std::sync::Arc;

pub struct InferSizes<'a>(pub &'a Session<'a>);

impl Pass for InferSizes<'_> {
    type From = typed::Program;
    type To = sized::Program;
    const NAME: &'static str = "infer-sizes";

    fn run(&self, mut typed: typed::Program) -> Result<sized::Program, PassError> {
        let mut found = Found::default();
        found.program.symbols = std::mem::take(&mut typed.resolved.symbols);
        for at in 0..typed.resolved.items.len() {
            found.faults.spread_to(
                Arc::make_mut(&mut typed.resolved.items[at]),
                &typed.resolved.modules,
            );
            while let Err(error) =
                Checker::new(self.0, &typed, &typed.resolved.items[at], &mut found).item()
                && found.faults.blame(
                    Arc::make_mut(&mut typed.resolved.items[at]),
                    *error,
                    &found.program.symbols,
                    self.0,
                )
            {}
        }
        self.0.note(|index| index.types = found.program.types());
        let representations = typed.resolved.modules.representations.iter();
        let schemes = representations
            .filter_map(|(id, actual)| Some((*id, found.schemes.get(actual)?.clone())));
        found.program.representations = schemes.collect();
        self.0.unless_rejected(found.program)
    }
}
