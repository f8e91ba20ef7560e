//! Removes polymorphism and higher-order functions, by running the sized program on symbolic values.
//!
//! A function value is a closure here, so applying it writes its body in place (defunctionalisation, in [`call`]).
//! A type parameter is bound to its argument in a [`frame`], like any variable, so each use writes the code for its
//! own types (monomorphisation). The two go together, because a size in a type is then just a value in the
//! environment: it is read off an array that has it, or else computed from the type ([`sizes`]).
//!
//! ```text
//! def twice 't (f: t -> t) (x: t) = f (f x)            let a = multiply x k
//! def main (k: f32) (x: f32) = twice (* k) x     =>    let b = multiply a k
//! ```

mod call;
mod control;
mod entry;
mod expression;
mod frame;
mod functions;
mod instance;
mod intrinsics;
mod parallel;
mod sizes;
mod specialiser;
mod tuning;
mod types;
mod value;

use crate::first_order::{Function, Program, Specialised};
use crate::session::Session;
use crate::sized;
use arrc_ir::{Pass, PassError};
use specialiser::Specialiser;

pub struct Specialise<'a>(pub &'a Session<'a>);

impl Pass for Specialise<'_> {
    type From = sized::Program;
    type To = Program<Specialised>;
    const NAME: &'static str = "specialise";

    fn run(&self, program: sized::Program) -> Result<Self::To, PassError> {
        let mut specialiser = Specialiser::new(self.0, &program);
        let entries = program
            .definitions
            .iter()
            .filter(|definition| definition.entry);
        let entries = entries
            .map(|definition| specialiser.entry(definition))
            .collect::<Result<_, _>>();
        let entries = entries.map_err(|error| specialiser.diagnose(error))?;
        let Specialiser {
            writer, functions, ..
        } = specialiser;
        let functions: Option<Vec<Function<_>>> = functions.into_iter().collect();
        let functions = functions
            .ok_or_else(|| PassError::internal("a function was started and never finished"))?;
        Ok(Program {
            names: writer.names,
            origins: writer.origins,
            functions,
            entries,
        })
    }
}
