//! What generated code calls back: routines, calls, tasks and failures.
//!
//! Every function, generated or here, passes values as words in memory, and gives 0 unless it has left a
//! failure in the context. All of these take four words, so that they share one signature.

use arrc_machine::{
    Cancellation, Heap, Module, Reply, Request, RoutineCall, Slot, Threads, out_of_bounds, too_deep,
};
use arrc_plan::loops::Site;
use arrc_values::{Failure, FailureKind, Scalar, ScalarFunction, ScalarType};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// A function reads its arguments from the words and writes its results over them. A task reads what it
/// captured there, and also gets its number.
pub type Generated = unsafe extern "C" fn(*mut Context, *mut u64, u64) -> u64;
pub type Server<'a> = dyn FnMut(Request) -> Result<Reply, Failure> + 'a;

/// A call starts on a new piece of stack unless it has this much left, which is far more than a frame takes.
const STACK_MARGIN: usize = 1 << 20;
const STACK_PIECE: usize = 1 << 25;
const MOST_STACK_PIECES: usize = 64;
const MOST_CALLS: usize = 1 << 22;
/// A failure names this many places at most.
const LONGEST_TRACE: usize = 64;

/// What all the threads of a call share.
pub struct Shared<'a> {
    pub module: &'a Module,
    /// The plan's functions, and then the bodies of its tasks.
    pub code: &'a [Generated],
    pub threads: &'a dyn Threads,
    pub cancellation: &'a Cancellation,
    pub least_offer: f64,
}

/// One thread's part of a call. Generated code reads the first field.
#[repr(C)]
pub struct Context<'a, 'b> {
    cancelled: &'a AtomicBool,
    pub heap: &'a mut Heap,
    shared: &'a Shared<'a>,
    /// Only the calling thread has it, outside tasks.
    server: Option<&'a mut Server<'b>>,
    calls: usize,
    stack_pieces: usize,
    pub failure: Option<Failure>,
    /// A panic cannot unwind through generated code, so it waits here.
    pub panic: Option<Box<dyn Any + Send>>,
}

pub struct CallSite {
    pub function: u32,
    pub results: usize,
    pub site: Site,
}

/// Why generated code gives up.
pub enum Fault {
    Check(u32, Vec<ScalarType>),
    OutOfBounds,
    Cancelled,
}

impl<'a, 'b> Context<'a, 'b> {
    #[inline]
    pub fn new(
        shared: &'a Shared<'a>,
        heap: &'a mut Heap,
        server: Option<&'a mut Server<'b>>,
    ) -> Self {
        Self {
            cancelled: shared.cancellation.flag(),
            heap,
            shared,
            server,
            calls: 0,
            stack_pieces: 0,
            failure: None,
            panic: None,
        }
    }

    #[inline]
    fn status(&mut self, outcome: Result<(), Failure>) -> u64 {
        outcome
            .map_err(|failure| self.failure = Some(failure))
            .is_err()
            .into()
    }

    /// # Safety
    /// The words are what the code at this position takes, with room for what it gives.
    #[inline(always)]
    pub unsafe fn enter(&mut self, position: usize, words: *mut u64, task: u64) -> u64 {
        let code = self.shared.code[position];
        let grows = stacker::remaining_stack().is_none_or(|left| left < STACK_MARGIN);
        if self.calls >= MOST_CALLS || grows && self.stack_pieces >= MOST_STACK_PIECES {
            return self.status(Err(too_deep(self.calls)));
        }
        let before = (self.calls, self.stack_pieces);
        (self.calls, self.stack_pieces) = (before.0 + 1, before.1 + usize::from(grows));
        let context: *mut Self = self;
        // SAFETY: the caller's promise.
        let run = move || unsafe { code(context.cast(), words, task) };
        let status = if grows { on_new_stack(run) } else { run() };
        (self.calls, self.stack_pieces) = before;
        status
    }

    fn decline(&mut self, offer: &RoutineCall, results: &mut [u64]) -> u64 {
        let outcome = offer.accept(self.heap, None, results);
        self.status(outcome)
    }

    #[cold]
    fn serve(&mut self, request: Request) -> Result<Reply, Failure> {
        let Some(server) = &mut self.server else {
            return Err(Failure::new(
                FailureKind::Internal,
                "The plan is damaged: a task needs the device.",
            ));
        };
        catch_unwind(AssertUnwindSafe(|| server(request))).unwrap_or_else(|panic| {
            self.panic = Some(panic);
            Err(Cancellation::failure())
        })
    }
}

#[cold]
#[inline(never)]
fn on_new_stack(run: impl FnOnce() -> u64) -> u64 {
    stacker::grow(STACK_PIECE, run)
}

/// The results go after the arguments.
///
/// # Safety
/// Generated code passes its own context, and the statement's operands with room for its results.
pub unsafe extern "C" fn routine(
    context: &mut Context,
    call: &RoutineCall,
    words: *mut u64,
    count: u64,
) -> u64 {
    let shared = context.shared;
    // SAFETY: the caller's promises. Tasks write to separate elements, or else in ways that only race
    // for which of their values stays.
    let outcome = unsafe {
        let all = std::slice::from_raw_parts_mut(words, count as usize + call.results.len());
        let (arguments, results) = all.split_at_mut(count as usize);
        if call.is_trifling_offer(arguments, shared.least_offer) {
            return context.decline(call, results);
        }
        match call.perform(
            context.heap,
            (shared.threads, shared.cancellation),
            arguments,
            results,
        ) {
            Ok(None) => return 0,
            Ok(Some(request)) => context
                .serve(*request)
                .and_then(|reply| call.accept(context.heap, reply, results)),
            Err(failure) => Err(failure),
        }
    };
    context.status(outcome.map_err(|failure| call.blame(failure, shared.module.plan())))
}

/// # Safety
/// Generated code passes its own context, and the call's arguments with room for its results.
pub unsafe extern "C" fn call(
    context: &mut Context,
    site: &CallSite,
    words: *mut u64,
    _: u64,
) -> u64 {
    let Shared {
        module,
        cancellation,
        ..
    } = *context.shared;
    let is_constant = module.functions()[site.function as usize].constant;
    // SAFETY: the caller's promises.
    unsafe {
        let results = || std::slice::from_raw_parts_mut(words, site.results);
        let known = cancellation.poll().and_then(|()| {
            Ok(is_constant && module.recall(context.heap, site.function, results())?)
        });
        if !matches!(known, Ok(false)) {
            return context.status(known.map(drop));
        }
        let status = context.enter(site.function as usize, words, 0);
        match &mut context.failure {
            Some(failure) if failure.trace.len() < LONGEST_TRACE => {
                failure.trace.extend(module.plan().locations(site.site))
            }
            None if is_constant => module.remember(site.function, results()),
            _ => {}
        }
        status
    }
}

/// The words that a task captured, which every thread only reads.
struct Captured(*mut u64);

// SAFETY: see above.
unsafe impl Sync for Captured {}

/// Each thread starts on its own stretch of the tasks, so that from one loop to the next it meets the
/// memory that is in its cache. Then it helps the others.
///
/// # Safety
/// Generated code passes its own context, the position of a task's body, and what that captures.
pub unsafe extern "C" fn parallel(
    context: &mut Context,
    position: usize,
    words: *mut u64,
    tasks: i64,
) -> u64 {
    let (shared, tasks) = (context.shared, tasks.max(0) as u64);
    let threads = if context.server.is_some() {
        (shared.threads.count() as u64).min(tasks)
    } else {
        1
    };
    // SAFETY: the caller's promises.
    let run = |context: &mut Context, captured: &Captured, task| unsafe {
        context.status(shared.cancellation.poll()) != 0
            || context.enter(position, captured.0, task) != 0
    };
    let captured = &Captured(words);
    if threads <= 1 {
        return (0..tasks).any(|task| run(context, captured, task)).into();
    }
    let boundary =
        |thread: u64| (u128::from(tasks) * u128::from(thread) / u128::from(threads)) as u64;
    let stretches: Vec<_> = (0..threads)
        .map(|thread| (AtomicU64::new(boundary(thread)), boundary(thread + 1)))
        .collect();
    let (arrivals, lowest, failure) = (
        AtomicUsize::new(0),
        AtomicU64::new(u64::MAX),
        Mutex::new(None),
    );
    let (caller, calls) = (std::thread::current().id(), context.calls);
    shared.threads.share(stretches.len() - 1, &|| {
        let mut heap = Heap::default();
        let mut own = Context {
            calls,
            ..Context::new(shared, &mut heap, None)
        };
        let home = if std::thread::current().id() == caller {
            0
        } else {
            1 + arrivals.fetch_add(1, Relaxed)
        };
        for (next, end) in stretches.iter().cycle().skip(home).take(stretches.len()) {
            for task in std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|task| *task < lowest.load(Relaxed).min(*end))
            {
                if run(&mut own, captured, task) {
                    let (mut first, new) = (
                        failure.lock().unwrap_or_else(PoisonError::into_inner),
                        own.failure.take(),
                    );
                    if task < lowest.fetch_min(task, Relaxed) {
                        *first = new;
                    }
                }
            }
        }
    });
    context.status(
        failure
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), Err),
    )
}

/// # Safety
/// Generated code passes its own context, and the integers of a check's message.
pub unsafe extern "C" fn fail(
    context: &mut Context,
    fault: &Fault,
    words: *mut u64,
    _: u64,
) -> u64 {
    context.status(Err(match fault {
        Fault::Check(check, types) => {
            // SAFETY: the caller's promise.
            let words = unsafe { std::slice::from_raw_parts(words, types.len()) };
            context.shared.module.plan().failure(
                *check,
                types
                    .iter()
                    .zip(words)
                    .map(|(ty, bits)| Scalar::from_bits(*ty, *bits)),
            )
        }
        Fault::OutOfBounds => out_of_bounds(),
        Fault::Cancelled => Cancellation::failure(),
    }))
}

/// # Safety
/// The slot has a reference.
pub unsafe extern "C" fn retain(slot: u64, _: u64, _: u64, _: u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe { Slot::at(slot) }.retain();
    0
}

/// # Safety
/// Generated code passes its own context, and a slot that it has a reference to.
pub unsafe extern "C" fn release(context: &mut Context, slot: u64, _: u64, _: u64) -> u64 {
    // SAFETY: the caller's promise. A task gives nothing back, so its last references are to its own slots.
    unsafe { context.heap.release(slot) };
    0
}

/// Applies an operator that has no instruction, by its definition.
#[allow(
    improper_ctypes_definitions,
    reason = "only Rust code makes or calls the pointer"
)]
pub extern "C" fn apply(function: ScalarFunction, first: u64, second: u64, third: u64) -> u64 {
    function(first, second, third)
}

/// The system's `pow` is as accurate as the portable one, and four times as fast.
pub fn power(base: u64, exponent: u64, _: u64) -> u64 {
    f64::from_bits(base)
        .powf(f64::from_bits(exponent))
        .to_bits()
}
