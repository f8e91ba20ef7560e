//! Whether an outcome is what a test block expects.

use crate::{Error, Status};
use arrc_values::format::{Style, write_results};
use arrc_values::{Array, Signature};

/// How results may differ from those expected.
#[derive(clap::Args)]
pub struct Leniency {
    /// How far a float may be from the one expected: absolutely below 1, and relatively above
    #[arg(long, default_value_t = 0.002)]
    tolerance: f64,
    /// Accept any wording of an expected error or warning, for tests written for another compiler
    #[arg(long)]
    pub any_message: bool,
}

pub fn failed(sentence: impl std::fmt::Display) -> Error {
    Error::rendered(Status::Invalid, &sentence.to_string())
}

impl Leniency {
    pub fn values(
        &self,
        signature: &Signature,
        actual: &[Array],
        expected: &[Array],
    ) -> Result<(), Error> {
        let Some(difference) = arrc_values::first_difference(actual, expected, self.tolerance)
        else {
            return Ok(());
        };
        // Absent payloads may differ in ways that no program can see.
        let is_plain = signature
            .results()
            .iter()
            .all(|ty| ty.primitive().is_some());
        let text = |leaves| write_results(signature, leaves, Style::Text);
        if !is_plain && text(actual) == text(expected) {
            Ok(())
        } else {
            Err(failed(difference))
        }
    }

    pub fn message(&self, pattern: &str, message: &str) -> Result<(), Error> {
        let regex = regex_lite::RegexBuilder::new(pattern)
            .dot_matches_new_line(true)
            .build();
        if self.any_message
            || regex.map_or(message.contains(pattern), |regex| regex.is_match(message))
        {
            return Ok(());
        }
        Err(failed(format!(
            "Expected a message that matches `{pattern}`, but got:\n{message}"
        )))
    }

    /// Checks that `outcome` is an error with this status and message.
    pub fn error<T>(
        &self,
        outcome: Result<T, Error>,
        status: Status,
        pattern: &str,
    ) -> Result<(), Error> {
        match outcome {
            Ok(_) => Err(failed(format!(
                "Expected an error that matches `{pattern}`, but there was none."
            ))),
            Err(error) if error.status() == status => self.message(pattern, &error.to_string()),
            Err(error) => Err(error),
        }
    }
}
