//! Ctrl-C during a call.
//!
//! Python acts on a signal only between the main thread's bytecodes. So while that thread is in here, a handler of
//! ours stands in for Python's: it tells Python, and stops the work. Python's handler then runs. If that raises
//! nothing, the work starts again, which is right because a call has no effects.

use crate::fork::released;
use arrc_api::Cancellation;
use pyo3::{ffi, prelude::*};
use std::ffi::c_int;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static MAIN_THREAD: AtomicU64 = AtomicU64::new(0);
/// Stops the main thread's work.
static SWITCH: LazyLock<Cancellation> = LazyLock::new(Cancellation::default);

/// Takes the main thread's `ident`.
#[pyfunction]
pub fn set_main_thread(ident: u64) {
    LazyLock::force(&SWITCH);
    MAIN_THREAD.store(ident, Relaxed);
}

/// Runs `work` without the interpreter until it gives something. It gives `None` if its switch has stopped it.
pub fn interruptible<T: Send>(
    py: Python,
    mut work: impl FnMut(&Cancellation) -> Option<T> + Send,
) -> PyResult<T> {
    // SAFETY: it has no preconditions.
    let is_main = unsafe { ffi::PyThread_get_thread_ident() } as u64 == MAIN_THREAD.load(Relaxed);
    let switch = match is_main {
        true => SWITCH.clone(),
        false => Cancellation::default(),
    };
    loop {
        switch.reset();
        let _listener = is_main.then(Listener::start).flatten();
        py.check_signals()?;
        if let Some(outcome) = released(py, || work(&switch))? {
            return Ok(outcome);
        }
    }
}

extern "C" fn on_interrupt(signal: c_int) {
    // SAFETY: Python documents this as safe in a signal handler, on any thread.
    unsafe { ffi::PyErr_SetInterruptEx(signal) };
    SWITCH.cancel();
}

/// Has our handler in place while it lives.
struct Listener(Disposition);

impl Listener {
    /// A process that ignores the signal, or dies of it, goes on doing so.
    fn start() -> Option<Self> {
        let listener = Self(Disposition::ours().install());
        (![libc::SIG_DFL, libc::SIG_IGN].contains(&listener.0.handler())).then_some(listener)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let found = self.0.install();
        // A handler in Python may have set another meanwhile. Windows resets a handler as it calls it.
        let was_reset = cfg!(windows) && found.handler() == libc::SIG_DFL;
        if found.handler() != Disposition::ours().handler() && !was_reset {
            found.install();
        }
    }
}

/// What the process does on SIGINT.
#[cfg(unix)]
struct Disposition(libc::sigaction);

#[cfg(unix)]
impl Disposition {
    fn ours() -> Self {
        // SAFETY: all zeros are an action with no flags, which blocks no other signal.
        let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
        action.sa_sigaction = on_interrupt as *const () as libc::sighandler_t;
        Self(action)
    }

    fn handler(&self) -> libc::sighandler_t {
        self.0.sa_sigaction
    }

    /// Gives the one before.
    fn install(&self) -> Self {
        let mut before = Self::ours();
        // SAFETY: the action is ours, whose handler is safe in a signal, or one that was in place.
        unsafe { libc::sigaction(libc::SIGINT, &self.0, &mut before.0) };
        before
    }
}

#[cfg(not(unix))]
struct Disposition(libc::sighandler_t);

#[cfg(not(unix))]
impl Disposition {
    fn ours() -> Self {
        Self(on_interrupt as *const () as libc::sighandler_t)
    }

    fn handler(&self) -> libc::sighandler_t {
        self.0
    }

    fn install(&self) -> Self {
        // SAFETY: the handler is ours, which is safe in a signal, or one that was in place.
        Self(unsafe { libc::signal(libc::SIGINT, self.0) })
    }
}
