//! Decides what every name means, and runs the module language. It needs no types for either.
//!
//! ```text
//! module twice (P: {val x : i32}) = {def y = P.x * 2}        def x = 21
//! module m = twice {def x = 21}                         =>   val x₂ : i32 -- is x
//! def main = m.y                                             match x as x₂
//!                                                            def y = (*) x₂ 2
//!                                                            entry main = y
//! ```
//!
//! A parametric module also leaves one copy of its items where it is written, with a parameter that is wholly
//! abstract. That copy is the one that later passes check; they trust the others.

mod declarations;
mod expression;
mod legacy;
mod lookup;
mod matching;
mod modules;
mod prelude;
mod resolver;
mod scope;
mod signature;
mod types;

use crate::parse::Parsed;
use crate::resolved::Program;
use crate::session::Session;
use arrc_ir::{Pass, PassError};
use resolver::Resolver;

pub struct ResolveNames<'a>(pub &'a Session<'a>);

impl Pass for ResolveNames<'_> {
    type From = Parsed;
    type To = Program;
    const NAME: &'static str = "resolve-names";

    fn run(&self, parsed: Parsed) -> Result<Program, PassError> {
        let mut resolver = Resolver::new(self.0, &parsed);
        if let Err(error) = resolver
            .start_after_prelude()
            .and_then(|()| resolver.files())
        {
            self.0.report(*error);
        }
        self.0.unless_rejected(resolver.program)
    }
}
