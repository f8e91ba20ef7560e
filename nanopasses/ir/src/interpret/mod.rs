//! The reference for every back end: runs any core language, on one thread.
//!
//! [`resolve`] turns the tree into flat [`code`] whose variables are numbered slots, and is the only part
//! that is generic over languages. [`machine`] runs that code with a call stack of its own, so recursion
//! in the program never recurses here. Arrays are strided [`view`]s, so a slice or a transpose costs
//! nothing and an update is truly in place.

mod code;
mod emit;
mod machine;
mod parallel;
mod resolve;
mod view;

use crate::{Language, PassError, Program};
use arrc_values::{Array, Failure, FailureKind};

/// Receives what a program's `trace` prints.
pub trait Tracer {
    fn trace(&mut self, label: &str, values: &[Array]);
}

impl<F: FnMut(&str, &[Array])> Tracer for F {
    fn trace(&mut self, label: &str, values: &[Array]) {
        self(label, values)
    }
}

/// A program that is ready to run any number of times.
#[derive(Debug)]
pub struct Interpreter {
    code: code::Code,
    budget: usize,
}

impl Interpreter {
    pub const DEFAULT_BUDGET: usize = 1 << if usize::BITS == 32 { 30 } else { 33 };

    /// Fails if the program still holds a derivative, or is malformed.
    pub fn new<L: Language>(program: &Program<L>) -> Result<Self, PassError> {
        Ok(Self { code: resolve::resolve(program)?, budget: Self::DEFAULT_BUDGET })
    }

    /// Sets how many bytes a run may hold in arrays and calls.
    #[must_use]
    pub fn with_budget(self, budget: usize) -> Self {
        Self { budget, ..self }
    }

    /// Calls an entry point on the flat leaves of its arguments, and gives those of its results.
    pub fn call(&self, entry: &str, arguments: Vec<Array>, tracer: &mut dyn Tracer) -> Result<Vec<Array>, Failure> {
        let missing = || Failure::new(FailureKind::Usage, format!("There is no entry point `{entry}`."));
        let (_, function) = self.code.entries.iter().find(|(name, _)| name == entry).ok_or_else(missing)?;
        machine::Machine::new(&self.code, self.budget, tracer).call(*function, arguments)
    }
}
