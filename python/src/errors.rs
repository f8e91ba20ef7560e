//! Failures as the package's exceptions.

use arrc_api::SourceMap;
use arrc_values::{Failure, FailureKind};
use pyo3::{PyErr, import_exception};

import_exception!(arrc._errors, Error);
import_exception!(arrc._errors, ArgumentError);
import_exception!(arrc._errors, CompileError);
import_exception!(arrc._errors, RunError);

/// The message without the command line's `error: `, which an exception's class says already.
pub fn sentence(error: &arrc::Error) -> String {
    error.to_string().trim_start_matches("error: ").to_owned()
}

pub fn of_failure(failure: &Failure, sources: &SourceMap) -> PyErr {
    let is_placed = failure.trace.iter().any(|place| !place.in_prelude());
    match failure.kind {
        FailureKind::Usage => ArgumentError::new_err(failure.message.clone()),
        _ if !is_placed => RunError::new_err(failure.message.clone()),
        _ => {
            let excerpt = arrc_api::diagnose(failure, sources).render(sources);
            RunError::new_err(excerpt.trim_end().to_owned())
        }
    }
}
