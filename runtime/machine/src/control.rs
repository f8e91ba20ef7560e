//! What surrounds a run: its threads, its cancellation, and the failures that any program can meet.

use arrc_values::{Failure, FailureKind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub type Fallible<T = ()> = Result<T, Failure>;

/// The one way in which the machine gets threads.
pub trait Threads: Sync {
    fn count(&self) -> usize;

    /// Runs `job` on this thread, and on up to `helpers` others that are free before it ends there. Returns
    /// when every run that started has ended.
    fn share(&self, helpers: usize, job: &(dyn Fn() + Sync));
}

/// No thread but the caller's.
pub struct Alone;

impl Threads for Alone {
    fn count(&self) -> usize {
        1
    }

    fn share(&self, _: usize, job: &(dyn Fn() + Sync)) {
        job();
    }
}

/// Stops a running call, from any thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Makes the call that is running fail soon, or else the next one.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    pub fn reset(&self) {
        self.0.store(false, Relaxed);
    }

    pub fn flag(&self) -> &AtomicBool {
        &self.0
    }

    #[inline]
    pub fn poll(&self) -> Fallible {
        if self.0.load(Relaxed) {
            Err(Self::failure())
        } else {
            Ok(())
        }
    }

    #[cold]
    pub fn failure() -> Failure {
        Failure::new(FailureKind::Cancelled, "The call was cancelled.")
    }
}

#[cold]
pub fn out_of_bounds() -> Failure {
    Failure::new(
        FailureKind::Program,
        "An index is out of bounds, in code marked `#[unsafe]`.",
    )
}

#[cold]
pub fn too_deep(calls: usize) -> Failure {
    Failure::new(
        FailureKind::Limit,
        format!("The recursion is too deep, at {calls} calls."),
    )
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
