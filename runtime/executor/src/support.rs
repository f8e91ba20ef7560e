//! What every file here uses.

use arrc_values::{Failure, FailureKind};
use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

pub type Fallible<T = ()> = Result<T, Failure>;

/// The plan asks for something that no plan from the compiler would.
pub fn malformed(what: &str) -> Failure {
    Failure::new(
        FailureKind::Internal,
        format!("The plan is damaged: {what}."),
    )
}

/// The output of a future that has no need to wait, as none of wgpu's has natively.
pub fn ready<F: Future + ?Sized>(future: Pin<&mut F>) -> Option<F::Output> {
    match future.poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => Some(output),
        Poll::Pending => None,
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
