//! What a forked process may use of its parent's.
//!
//! Only the forking thread goes into the child. So a lock that another thread held stays locked there, and a GPU's
//! driver, which has threads of its own, hangs.

use crate::errors::Error;
use pyo3::prelude::*;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// How many forks lie between the first process and this one.
static GENERATION: AtomicUsize = AtomicUsize::new(0);
/// How many threads are at work outside the interpreter.
static WORKING: AtomicUsize = AtomicUsize::new(0);
static WAS_FORKED_AT_WORK: AtomicBool = AtomicBool::new(false);

/// Python calls this in the child.
#[pyfunction]
pub fn after_fork() {
    GENERATION.fetch_add(1, SeqCst);
    WAS_FORKED_AT_WORK.fetch_or(WORKING.swap(0, SeqCst) > 0, SeqCst);
}

/// Does some work while other threads have the interpreter.
pub fn released<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    struct Working;
    impl Drop for Working {
        fn drop(&mut self) {
            WORKING.fetch_sub(1, SeqCst);
        }
    }
    if WAS_FORKED_AT_WORK.load(SeqCst) {
        return Err(Error::new_err(
            "This process was forked while another thread was inside arrc, whose locks may now be held for ever. \
             Start processes with the `spawn` or `forkserver` method, or fork between calls.",
        ));
    }
    WORKING.fetch_add(1, SeqCst);
    let _working = Working;
    Ok(py.detach(work))
}

/// Something that only the process that made it drops.
pub struct Local<T> {
    value: ManuallyDrop<T>,
    generation: usize,
}

impl<T> Local<T> {
    pub fn new(value: T) -> Self {
        Self {
            value: ManuallyDrop::new(value),
            generation: GENERATION.load(SeqCst),
        }
    }

    pub fn is_inherited(&self) -> bool {
        self.generation != GENERATION.load(SeqCst)
    }
}

impl<T> std::ops::Deref for Local<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Local<T> {
    fn drop(&mut self) {
        if !self.is_inherited() {
            // SAFETY: nothing uses the value after this.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
