//! Where traces, warnings and the running log go: standard error, or a C stream.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// Its clones write to the same place.
#[derive(Clone, Default)]
pub struct Log(Arc<AtomicPtr<libc::FILE>>);

impl Log {
    /// # Safety
    /// The stream is null, or stays open for writing while anything is logged.
    pub unsafe fn redirect(&self, stream: *mut libc::FILE) {
        self.0.store(stream, Relaxed);
    }

    /// If the line cannot be written, there is nowhere to say so.
    pub fn line(&self, text: impl std::fmt::Display) {
        let (line, stream) = (format!("{text}\n"), self.0.load(Relaxed));
        if stream.is_null() {
            std::io::stderr().write_all(line.as_bytes()).ok();
        } else {
            // SAFETY: the promise that came with the stream.
            unsafe { libc::fwrite(line.as_ptr().cast(), 1, line.len(), stream) };
        }
    }
}
