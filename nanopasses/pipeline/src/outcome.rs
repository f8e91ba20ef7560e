//! What a compilation gives, and how a failure in a call points back into its sources.

use arrc_syntax::{Class, Diagnostic, SourceMap};
use arrc_values::{Failure, FailureKind};

/// Why there is no output. The diagnostics say more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The program is not valid Futhark.
    Invalid,
    /// The program is past a limit, or beyond what arrc can compile.
    Unsupported,
    /// A bug in arrc.
    Internal,
    /// [`Options::entry`] is not among these entry points.
    NoSuchEntry(Vec<String>),
    /// The observer asked to stop.
    Stopped,
}

#[derive(Debug)]
pub struct Compilation<T> {
    pub output: Result<T, Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    pub sources: SourceMap,
}

/// A run-time failure as a diagnostic, which marks the place and lists the calls that led there.
pub fn diagnose(failure: &Failure, sources: &SourceMap) -> Diagnostic {
    const SHOWN: usize = 12;
    let class = match failure.kind {
        FailureKind::Limit | FailureKind::Device => Class::Limit,
        FailureKind::Internal => Class::Internal,
        _ => Class::Runtime,
    };
    let mut diagnostic = Diagnostic::new(class, &failure.message);
    let mut places = failure.trace.iter().filter(|place| !place.in_prelude());
    if let Some(place) = places.next() {
        diagnostic = match sources.span(place) {
            Some(span) => diagnostic.label(span, ""),
            None => diagnostic.note(format!("at {place}")),
        };
    }
    diagnostic.notes.extend(
        places
            .by_ref()
            .take(SHOWN)
            .map(|place| format!("called from {place}")),
    );
    diagnostic
        .notes
        .extend(places.next().map(|_| "and so on".to_owned()));
    diagnostic
}
