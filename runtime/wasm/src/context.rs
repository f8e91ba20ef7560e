//! One call of an entry point: its frames, and what generated code calls back.

use crate::protocol::{Service, Tables, status};
use arrc_machine::{
    Alone, Cancellation, Heap, Module, Reply, Request, RoutineCall, out_of_bounds, too_deep,
};
use arrc_plan::loops::Site;
use arrc_values::{Failure, FailureKind, Scalar, ScalarFunction};

/// Takes the context, the words and a frame. Only loops use the last argument.
pub type Generated = unsafe extern "C" fn(*mut Context, *mut u64, *mut u64, i64) -> i32;

/// Deep enough for any recursion that ends, and reached quickly by one that does not.
const MOST_CALLS: usize = 1 << 22;
/// With this many calls on the host's stack, they all pause, and the next starts at its bottom again.
const MOST_NESTING: usize = 16;
/// The stack is in pieces that never move. Each has twice the words of the one before.
const FIRST_PIECE_WORDS: usize = 1 << 13;
const MOST_PIECES: usize = 13;
/// A failure names this many calls at most.
const LONGEST_TRACE: usize = 64;

#[derive(Clone, Copy)]
struct Frame {
    function: u32,
    /// Of the call.
    site: Site,
    start: *mut u64,
    /// The piece of the stack that it lies in, and the first word after it there.
    piece: usize,
    end: usize,
}

pub struct Context<'a> {
    module: &'a Module,
    tables: &'a Tables,
    code: &'a [Generated],
    cancellation: &'a Cancellation,
    pub heap: Heap,
    pub words: Vec<u64>,
    stack: Vec<Vec<u64>>,
    frames: Vec<Frame>,
    /// How many calls are on the host's own stack.
    nesting: usize,
    request: Option<Box<Request>>,
    /// The routine that made the last request.
    waiting: Option<&'a RoutineCall>,
    failure: Option<Failure>,
}

impl<'a> Context<'a> {
    pub fn new(
        module: &'a Module,
        tables: &'a Tables,
        code: &'a [Generated],
        cancellation: &'a Cancellation,
    ) -> Self {
        Self {
            module,
            tables,
            code,
            cancellation,
            heap: if tables.defers {
                Heap::deferring()
            } else {
                Heap::default()
            },
            words: vec![0; tables.words],
            stack: Vec::new(),
            frames: Vec::new(),
            nesting: 0,
            request: None,
            waiting: None,
            failure: None,
        }
    }

    /// Opens a frame for a function, whose arguments are the words.
    pub fn enter(&mut self, function: u32, site: Site) -> Result<(), Failure> {
        self.cancellation.poll()?;
        let size = self.tables.frame_bytes[function as usize] as usize / 8;
        let (mut piece, mut start) = self
            .frames
            .last()
            .map_or((0, 0), |top| (top.piece, top.end));
        while piece < MOST_PIECES && start + size > FIRST_PIECE_WORDS << piece {
            (piece, start) = (piece + 1, 0);
        }
        if piece == MOST_PIECES || self.frames.len() >= MOST_CALLS {
            return Err(too_deep(self.frames.len()));
        }
        while self.stack.len() <= piece {
            let words = bytemuck::allocation::try_zeroed_vec(FIRST_PIECE_WORDS << self.stack.len());
            self.stack
                .push(words.map_err(|()| too_deep(self.frames.len()))?);
        }
        let (end, start) = (
            start + size,
            self.stack[piece].as_mut_ptr().wrapping_add(start),
        );
        // SAFETY: the frame lies in its piece, and has at least this word.
        unsafe { start.write(0) };
        self.frames.push(Frame {
            function,
            site,
            start,
            piece,
            end,
        });
        Ok(())
    }

    /// Runs until the entry point returns or there is a request, after the reply to the last one.
    ///
    /// # Safety
    /// The words are what the first frame's function takes, and nothing has failed.
    pub unsafe fn proceed(
        &mut self,
        reply: Option<Result<Reply, Failure>>,
    ) -> Result<Option<Box<Request>>, Failure> {
        if let Some((call, reply)) = self.waiting.take().zip(reply) {
            let results = &mut self.words[call.words()..][..call.results.len()];
            let accepted = reply.and_then(|reply| call.accept(&mut self.heap, reply, results));
            self.failure = accepted
                .err()
                .map(|failure| call.blame(failure, self.module.plan()));
        }
        while !self.frames.is_empty() && self.request.is_none() && self.failure.is_none() {
            // SAFETY: the caller's promise, or the frame has paused and has its answer in the words.
            unsafe { self.step() };
        }
        let callers = self.frames.iter().rev().take(LONGEST_TRACE);
        match self.failure.take() {
            Some(failure) => {
                Err(failure.at(callers.flat_map(|frame| self.module.plan().locations(frame.site))))
            }
            None => Ok(self.request.take()),
        }
    }

    /// Runs the newest frame until it returns, pauses or fails.
    ///
    /// # Safety
    /// The words are what it expects.
    unsafe fn step(&mut self) -> i32 {
        let Frame {
            function, start, ..
        } = self.frames[self.frames.len() - 1];
        let (code, words) = (self.code[function as usize], self.words.as_mut_ptr());
        // SAFETY: the caller's promise.
        match unsafe { code((&raw mut *self).cast(), words, start, 0) } {
            status::DONE => {
                self.frames.pop();
                if self.module.functions()[function as usize].constant {
                    // SAFETY: the words start with the function's results.
                    unsafe { self.module.remember(function, &self.words) };
                }
                status::DONE
            }
            status::OUT_OF_BOUNDS => self.fail(out_of_bounds()),
            check @ status::FIRST_CHECK.. => {
                let (check, types) = &self.tables.checks[(check - status::FIRST_CHECK) as usize];
                let values = types
                    .iter()
                    .zip(&self.words)
                    .map(|(ty, bits)| Scalar::from_bits(*ty, *bits));
                self.fail(self.module.plan().failure(*check, values))
            }
            other => other,
        }
    }

    #[cold]
    fn fail(&mut self, failure: Failure) -> i32 {
        self.failure = Some(failure);
        status::FAILED
    }

    /// # Safety
    /// The words are the statement's operands.
    unsafe fn routine(&mut self, call: &'a RoutineCall, may_pause: bool) -> Result<i32, Failure> {
        let (arguments, rest) = self.words.split_at_mut(call.words());
        let results = &mut rest[..call.results.len()];
        // SAFETY: the caller's promise, and there is no other thread.
        match unsafe {
            call.perform(
                &mut self.heap,
                (&Alone, self.cancellation),
                arguments,
                results,
            )
        } {
            Ok(None) => Ok(status::DONE),
            Ok(request) if may_pause => {
                (self.request, self.waiting) = (request, Some(call));
                Ok(status::PAUSED)
            }
            Ok(_) => Err(Failure::new(
                FailureKind::Internal,
                "The plan is damaged: a task needs the device.",
            )),
            Err(failure) => Err(call.blame(failure, self.module.plan())),
        }
    }

    /// # Safety
    /// The words are the call's arguments.
    unsafe fn call(&mut self, function: u32, results: usize, site: Site) -> Result<i32, Failure> {
        let is_constant = self.module.functions()[function as usize].constant;
        if is_constant
            && self
                .module
                .recall(&mut self.heap, function, &mut self.words[..results])?
        {
            return Ok(status::DONE);
        }
        self.enter(function, site)?;
        if self.tables.pauses[function as usize] && self.nesting >= MOST_NESTING {
            return Ok(status::PAUSED);
        }
        self.nesting += 1;
        // SAFETY: the caller's promise.
        let status = unsafe { self.step() };
        self.nesting -= 1;
        Ok(status)
    }
}

/// # Safety
/// Generated code passes its own context, whose words are what the service takes.
pub unsafe extern "C" fn serve(context: &mut Context, service: usize) -> i32 {
    // SAFETY: the caller's promises.
    let outcome = unsafe {
        match &context.tables.services[service] {
            Service::Routine { call, may_pause } => context.routine(call, *may_pause),
            &Service::Call {
                function,
                results,
                site,
            } => context.call(function, results, site),
            Service::Storage => Heap::data(context.words[0]).map(|_| status::DONE),
        }
    };
    outcome.unwrap_or_else(|failure| context.fail(failure))
}

/// # Safety
/// Generated code passes its own context, and a slot that it has a reference to.
pub unsafe extern "C" fn release(context: &mut Context, slot: usize) -> i32 {
    // SAFETY: the caller's promise.
    unsafe { context.heap.release(slot as u64) };
    status::DONE
}

/// Applies an operator that has no instruction, by its definition.
#[allow(
    improper_ctypes_definitions,
    reason = "only Rust code makes or calls the pointer"
)]
pub extern "C" fn apply(function: ScalarFunction, first: u64, second: u64, third: u64) -> u64 {
    function(first, second, third)
}
