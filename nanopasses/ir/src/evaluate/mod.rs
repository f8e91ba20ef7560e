//! The reference evaluator: a walk over the tree of any core language, one point at a time.
//!
//! Users' programs never run here. It is what the tests hold the passes and the machine against, so it
//! shares nothing with them but the scalar operators, and is written to be read, not to be fast.

mod maps;
mod statements;
mod value;
mod walk;

use crate::{Language, Program};
use arrc_values::{Array, Failure, FailureKind, Scalar};
use value::Value;
use walk::Walk;

/// A program in some core language.
pub trait Evaluate: Send + Sync {
    /// Calls an entry point on the flat leaves of its arguments, and gives those of its results. It recurses
    /// as deeply as the program does.
    fn call(&self, entry: &str, arguments: &[Array]) -> Result<Vec<Array>, Failure>;

    /// How many statements a call runs and elements it builds. It fails past the `most`.
    fn count(&self, entry: &str, arguments: &[Array], most: u64) -> Result<u64, Failure>;
}

impl<L: Language> Evaluate for Program<L> {
    fn call(&self, entry: &str, arguments: &[Array]) -> Result<Vec<Array>, Failure> {
        Walk::new(self).enter(entry, arguments)
    }

    fn count(&self, entry: &str, arguments: &[Array], most: u64) -> Result<u64, Failure> {
        let mut walk = Walk {
            fuel: Some(most),
            ..Walk::new(self)
        };
        walk.enter(entry, arguments)
            .map(|_| most - walk.fuel.unwrap_or(0))
    }
}

impl<L: Language> Walk<'_, L> {
    fn enter(&mut self, entry: &str, arguments: &[Array]) -> Result<Vec<Array>, Failure> {
        let missing = || {
            Failure::new(
                FailureKind::Usage,
                format!("There is no entry point `{entry}`."),
            )
        };
        let entry = self
            .program
            .entries
            .iter()
            .find(|own| own.name == entry)
            .ok_or_else(missing)?;
        entry.signature.check_arguments(arguments)?;
        let mut values = Vec::new();
        for argument in arguments {
            values.extend(
                argument
                    .shape()
                    .iter()
                    .map(|size| Value::scalar(Scalar::from(*size as i64))),
            );
            values.push(Value::from(argument));
        }
        let mut results = self.call(entry.function, values)?;
        // Each array follows its sizes.
        let mut leaves = Vec::new();
        while let Some(leaf) = results.pop() {
            results.truncate(results.len().saturating_sub(leaf.shape().len()));
            leaves.push(leaf.export());
        }
        leaves.reverse();
        Ok(leaves)
    }
}
