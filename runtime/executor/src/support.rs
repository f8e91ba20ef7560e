//! What every file here uses.

use arrc_values::{Failure, FailureKind};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub type Fallible<T = ()> = Result<T, Failure>;

/// The plan asks for something that no plan from the compiler would.
pub fn malformed(what: &str) -> Failure {
    Failure::new(FailureKind::Internal, format!("The plan is damaged: {what}."))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
