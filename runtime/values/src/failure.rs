//! How a run can end without a result.

use crate::location::Location;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Whose fault a [`Failure`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The call names no entry point, or its arguments do not have the entry point's types.
    Usage,
    /// A check of the program failed: bounds, an assertion, a size, a division by zero or a typed hole.
    Program,
    /// The run needs more memory, or a larger array, than is allowed.
    Limit,
    /// There is no adapter, or the device refused or was lost.
    Device,
    /// The caller asked for the run to stop.
    Cancelled,
    /// A bug in arrc.
    Internal,
}

/// An error at run time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    /// Where it happened, and then each call that led there, innermost first.
    pub trace: Vec<Location>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            trace: Vec::new(),
        }
    }

    /// Adds places outside those already in the trace.
    #[must_use]
    pub fn at(mut self, locations: impl IntoIterator<Item = Location>) -> Self {
        self.trace.extend(locations);
        self
    }

    /// The innermost place that the user wrote.
    pub fn location(&self) -> Option<&Location> {
        self.trace
            .iter()
            .find(|location| !location.in_prelude())
            .or(self.trace.first())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 20;
        f.write_str(&self.message)?;
        for (depth, location) in self.trace.iter().take(SHOWN).enumerate() {
            write!(
                f,
                "\n  {} {location}",
                if depth == 0 { "at" } else { "called from" }
            )?;
        }
        if self.trace.len() > SHOWN {
            write!(f, "\n  and {} more calls", self.trace.len() - SHOWN)?;
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}
