//! A stack that is deep enough for the compiler.

use crate::error::{Error, Status};

/// Passes recurse as deeply as the program nests, within the front end's limit. Only pages that are
/// touched cost memory.
const BYTES: usize = if usize::BITS == 32 { 1 << 27 } else { 1 << 30 };

pub fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(BYTES)
            .spawn_scoped(scope, work);
        let thread = thread.map_err(|error| {
            Error::new(
                Status::Unsupported,
                format!("Cannot start a thread: {error}."),
            )
        })?;
        thread.join().map_err(|_| {
            Error::new(
                Status::Internal,
                "The compiler panicked. This is a bug in arrc.",
            )
        })
    })
}
