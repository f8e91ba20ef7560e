//! The one error of the library and the command line.

use arrc_values::{Failure, FailureKind, format::ReadError};
use std::path::Path;

/// What kind of thing went wrong. The values are the command's exit statuses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The program is not valid Futhark, or a test failed.
    Invalid = 1,
    /// Bad usage, a missing file, or input that does not fit the entry point's types.
    Usage = 2,
    /// The program failed while running.
    Failed = 3,
    /// No adapter, a device failure, a stated limit, or a valid program that arrc cannot compile yet.
    Unsupported = 4,
    /// A bug in arrc.
    Internal = 70,
}

/// Displays as a message for people, with source excerpts where there is a place to show.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    status: Status,
    message: String,
}

impl Error {
    pub fn status(&self) -> Status {
        self.status
    }

    pub(crate) fn new(status: Status, sentence: impl std::fmt::Display) -> Self {
        Self {
            status,
            message: format!("error: {sentence}"),
        }
    }

    pub(crate) fn usage(sentence: impl std::fmt::Display) -> Self {
        Self::new(Status::Usage, sentence)
    }

    pub(crate) fn file(action: &str, path: &Path, reason: impl std::fmt::Display) -> Self {
        Self::usage(format!("Cannot {action} {}: {reason}.", path.display()))
    }

    /// From diagnostics that are already rendered.
    pub(crate) fn rendered(status: Status, diagnostics: &str) -> Self {
        Self {
            status,
            message: diagnostics.trim_end().to_owned(),
        }
    }

    /// Says which file or argument the error is about.
    pub(crate) fn within(self, context: impl std::fmt::Display) -> Self {
        Self::new(
            self.status,
            format!("{context}: {}", self.message.trim_start_matches("error: ")),
        )
    }

    pub(crate) fn no_such_entry<'a>(
        wanted: &str,
        entries: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let entries = match entries.into_iter().collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => {
                "Define `main`, or declare a function with `entry`".to_owned()
            }
            entries => format!("The program has: {entries}"),
        };
        Self::usage(format!("There is no entry point `{wanted}`. {entries}."))
    }
}

impl From<FailureKind> for Status {
    fn from(kind: FailureKind) -> Self {
        match kind {
            FailureKind::Usage => Self::Usage,
            FailureKind::Program | FailureKind::Cancelled => Self::Failed,
            FailureKind::Limit | FailureKind::Device => Self::Unsupported,
            _ => Self::Internal,
        }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::new(failure.kind.into(), failure)
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::usage(error)
    }
}
