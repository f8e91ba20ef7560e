//! A context: one lock around a session, which turns every failure and panic into a code and a message.

use crate::config::Config;
use crate::log::Log;
use crate::session::{Fallible, Session, misuse};
use arrc_values::{Failure, FailureKind};
use std::any::Any;
use std::ffi::{c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// A plan is read, compiled and dropped by recursion, and the caller's stack may be small.
const STACK_BYTES: usize = 1 << 28;

pub struct Context {
    state: Mutex<State>,
    log: Log,
}

struct State {
    /// There is none if the context could not be made.
    session: Option<Session>,
    error: Option<String>,
}

fn guarded<T>(work: impl FnOnce() -> Fallible<T>) -> Fallible<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(of_panic(panic)))
}

#[cold]
fn of_panic(panic: Box<dyn Any + Send>) -> Failure {
    let text = panic.downcast_ref::<String>().map(String::as_str);
    let text = text.or(panic.downcast_ref::<&str>().copied());
    let message = format!("This is a bug in arrc: {}", text.unwrap_or("a panic"));
    Failure::new(FailureKind::Internal, message)
}

/// Keeps the message, and gives the code.
#[cold]
#[inline(never)]
fn fail(error: &mut Option<String>, failure: Failure) -> c_int {
    *error = Some(format!("Error: {failure}\n"));
    match failure.kind {
        FailureKind::Usage | FailureKind::Program => 2,
        FailureKind::Limit => 3,
        _ => 1,
    }
}

impl Context {
    #[inline]
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What the work gives, or the code of its failure.
    #[inline(always)]
    pub fn with<T>(&self, work: impl FnOnce(&mut Session) -> Fallible<T>) -> Result<T, c_int> {
        let State { session, error } = &mut *self.lock();
        let Some(session) = session else {
            let message = "The context could not be made, so it can only be freed.";
            return Err(fail(error, misuse(message)));
        };
        // A failure is large, so it is put away at once, and only its code is passed on.
        let work = || work(session).map_err(|failure| fail(error, failure));
        catch_unwind(AssertUnwindSafe(work))
            .unwrap_or_else(|panic| Err(fail(error, of_panic(panic))))
    }

    #[inline(always)]
    pub fn status(&self, work: impl FnOnce(&mut Session) -> Fallible) -> c_int {
        self.with(work).err().unwrap_or(0)
    }

    /// Null stands for a failure.
    #[inline]
    pub fn pointer<T>(&self, work: impl FnOnce(&mut Session) -> Fallible<*mut T>) -> *mut T {
        self.with(work).unwrap_or_default()
    }
}

/// A copy that the caller frees, or null.
fn for_caller(text: &str) -> *mut c_char {
    // SAFETY: the block is zeroed, and has room for the text and a terminator.
    unsafe {
        let copy = libc::calloc(text.len() + 1, 1).cast::<c_char>();
        if !copy.is_null() {
            copy.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
        }
        copy
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_context_new(config: &Config) -> Box<Context> {
    let (log, session, error) = Default::default();
    let mut state = State { session, error };
    match guarded(|| stacker::grow(STACK_BYTES, || Session::new(config, Log::clone(&log)))) {
        Ok(session) => state.session = Some(session),
        Err(failure) => _ = fail(&mut state.error, failure),
    }
    let state = Mutex::new(state);
    Box::new(Context { state, log })
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_context_free(context: Option<Box<Context>>) {
    let free = || {
        stacker::grow(STACK_BYTES, || drop(context));
        arrc_runtime::release_idle_threads();
        Ok(())
    };
    // The panic has been printed, and there is no context left to keep it.
    guarded(free).ok();
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_context_error(context: &Context) -> *mut c_char {
    let error = context.lock().error.take();
    error.as_deref().map(for_caller).unwrap_or_default()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_context_log_to(context: &Context, stream: *mut libc::FILE) {
    // SAFETY: the crate's rule.
    unsafe { context.log.redirect(stream) };
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_context_pause(context: &Context, flag: c_int) {
    if let Some(session) = &mut context.lock().session {
        session.recorder.is_paused = flag != 0;
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_context_report(context: &Context) -> *mut c_char {
    context.pointer(|session| Ok(for_caller(&session.recorder.report())))
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_context_clear(context: &Context) -> c_int {
    context.status(|session| {
        session.program.release_idle_memory();
        Ok(())
    })
}
