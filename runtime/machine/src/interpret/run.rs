//! Steps through the code. A run pauses at each request, so whoever drives it may wait for a device in
//! whatever way the platform allows.

use super::code::{Call, Code, Instruction, Register};
use super::flatten::flatten;
use crate::control::{Alone, Cancellation, Fallible, out_of_bounds, too_deep};
use crate::heap::{Heap, Slot};
use crate::module::Module;
use crate::routines::{Reply, Request};
use crate::view::Value;
use arrc_plan::Entry;
use arrc_values::{Failure, Scalar};
use std::sync::Arc;

/// Deep enough for any recursion that ends, and reached quickly by one that does not.
const MOST_REGISTERS: usize = if usize::BITS == 32 { 1 << 25 } else { 1 << 27 };
const MOST_CALLS: usize = 1 << 22;

pub struct Interpreter {
    module: Arc<Module>,
    functions: Vec<Code>,
}

pub enum Pause {
    Request(Box<Request>),
    Done(Vec<Value>),
}

#[derive(Clone, Copy)]
struct Frame {
    function: u32,
    next: usize,
    /// Where its registers start.
    base: usize,
}

/// One call of an entry point. It ends at a failure or at its results.
pub struct Run<'a> {
    interpreter: &'a Interpreter,
    entry: &'a Entry,
    cancellation: &'a Cancellation,
    heap: Heap,
    registers: Vec<u64>,
    frame: Frame,
    callers: Vec<(Frame, &'a Call)>,
    /// Arguments and results on their way.
    words: Vec<u64>,
    has_ended: bool,
}

/// Why a function stopped stepping.
enum Exit<'a> {
    Call(&'a Call),
    Return,
    Request(Box<Request>),
}

impl Interpreter {
    pub fn new(module: Arc<Module>) -> Self {
        Self {
            functions: module.functions().iter().map(flatten).collect(),
            module,
        }
    }

    /// Starts the entry point at this position in the plan, on row-major arguments.
    pub fn start<'a>(
        &'a self,
        entry: usize,
        arguments: &[Value],
        cancellation: &'a Cancellation,
    ) -> Fallible<Run<'a>> {
        let (entry, mut heap) = (&self.module.plan().entries[entry], Heap::deferring());
        let words = self.module.arguments(&mut heap, entry, arguments)?;
        let (frame, registers, callers) = (
            Frame {
                function: entry.function,
                next: 0,
                base: 0,
            },
            Vec::new(),
            Vec::new(),
        );
        let mut run = Run {
            interpreter: self,
            entry,
            cancellation,
            heap,
            registers,
            frame,
            callers,
            words,
            has_ended: false,
        };
        run.enter(entry.function)?;
        Ok(run)
    }
}

impl<'a> Run<'a> {
    /// Runs on, with the reply to the last request if there was one.
    pub fn resume(&mut self, reply: Option<Fallible<Reply>>) -> Fallible<Pause> {
        assert!(!self.has_ended, "a run that has ended cannot resume");
        let pause = reply
            .map_or(Ok(()), |reply| self.accept(reply))
            .and_then(|()| self.proceed());
        self.has_ended = !matches!(pause, Ok(Pause::Request(_)));
        let plan = self.interpreter.module.plan();
        pause.map_err(|failure| {
            failure.at(self
                .callers
                .iter()
                .rev()
                .take(64)
                .flat_map(|(_, call)| plan.locations(call.site)))
        })
    }

    fn code(&self) -> &'a Code {
        &self.interpreter.functions[self.frame.function as usize]
    }

    fn accept(&mut self, reply: Fallible<Reply>) -> Fallible {
        let last = self
            .code()
            .instructions
            .get(self.frame.next.wrapping_sub(1));
        let Some(Instruction::Routine(routine)) = last else {
            return reply.map(drop);
        };
        self.words.resize(routine.2.len(), 0);
        let reply =
            reply.map_err(|failure| routine.0.blame(failure, self.interpreter.module.plan()))?;
        routine.0.accept(&mut self.heap, reply, &mut self.words)?;
        self.scatter(&routine.2);
        Ok(())
    }

    fn gather(&mut self, from: &[Register]) {
        self.words.clear();
        self.words.extend(
            from.iter()
                .map(|register| self.registers[self.frame.base + *register as usize]),
        );
    }

    fn scatter(&mut self, to: &[Register]) {
        to.iter().zip(&self.words).for_each(|(register, word)| {
            self.registers[self.frame.base + *register as usize] = *word
        });
    }

    /// Opens a frame, whose arguments are the words.
    fn enter(&mut self, function: u32) -> Fallible {
        self.frame = Frame {
            function,
            next: 0,
            base: self.registers.len(),
        };
        let (code, base) = (self.code(), self.frame.base);
        if base + code.registers > MOST_REGISTERS || self.callers.len() > MOST_CALLS {
            return Err(too_deep(self.callers.len()));
        }
        self.registers.resize(base + code.registers, 0);
        code.constants
            .iter()
            .for_each(|&(register, bits)| self.registers[base + register as usize] = bits);
        self.scatter(&code.parameters);
        self.cancellation.poll()
    }

    fn proceed(&mut self) -> Fallible<Pause> {
        let module = &*self.interpreter.module;
        let is_constant = |function: u32| module.functions()[function as usize].constant;
        loop {
            match self.step()? {
                Exit::Request(request) => return Ok(Pause::Request(request)),
                Exit::Call(call) => {
                    self.words.resize(call.results.len(), 0);
                    if is_constant(call.function)
                        && module.recall(&mut self.heap, call.function, &mut self.words)?
                    {
                        self.scatter(&call.results);
                        continue;
                    }
                    self.gather(&call.arguments);
                    self.callers.push((self.frame, call));
                    self.enter(call.function)?;
                }
                Exit::Return => {
                    self.gather(&self.code().results);
                    let Some((caller, call)) = self.callers.pop() else {
                        // SAFETY: the words are the entry point's results.
                        return Ok(Pause::Done(unsafe {
                            module.results(self.entry, &self.words)
                        }));
                    };
                    if is_constant(call.function) {
                        // SAFETY: the words are the function's results.
                        unsafe { module.remember(call.function, &self.words) };
                    }
                    self.registers.truncate(self.frame.base);
                    self.frame = caller;
                    self.scatter(&call.results);
                }
            }
        }
    }

    /// Runs the current function until it has to leave.
    fn step(&mut self) -> Fallible<Exit<'a>> {
        use Instruction::*;
        let (instructions, plan) = (
            &self.code().instructions[..],
            self.interpreter.module.plan(),
        );
        let (registers, mut next) = (&mut self.registers[self.frame.base..], self.frame.next);
        macro_rules! at {
            ($register:expr) => {
                registers[$register as usize]
            };
        }
        // SAFETY: the plan is verified and counted, so a register that is used as a buffer holds a slot of
        // this heap that has a reference. Each index is checked against its length.
        let exit = unsafe {
            loop {
                next += 1;
                match instructions[next - 1] {
                    Move { to, from } => at!(to) = at!(from),
                    Add { to, left, right } => at!(to) = at!(left).wrapping_add(at!(right)),
                    Multiply { to, left, right } => at!(to) = at!(left).wrapping_mul(at!(right)),
                    Apply {
                        function,
                        to,
                        operands: [a, b, c],
                    } => at!(to) = function(at!(a), at!(b), at!(c)),
                    ApplyToLanes {
                        function,
                        lanes,
                        to,
                        operands,
                        steps,
                    } => {
                        for lane in 0..Register::from(lanes) {
                            let [a, b, c] = [0, 1, 2]
                                .map(|own| at!(operands[own] + lane * Register::from(steps[own])));
                            at!(to + lane) = function(a, b, c);
                        }
                    }
                    Any { to, mask, lanes } => {
                        at!(to) = (mask..mask + Register::from(lanes))
                            .any(|lane| at!(lane) != 0)
                            .into()
                    }
                    Length { to, buffer } => at!(to) = Slot::at(at!(buffer)).length,
                    Load {
                        width,
                        to,
                        buffer,
                        index,
                    } => {
                        let index = if at!(index) < Slot::at(at!(buffer)).length {
                            at!(index)
                        } else {
                            0
                        };
                        at!(to) = load(Heap::data(at!(buffer))?, width, index as usize);
                    }
                    Store {
                        width,
                        buffer,
                        index,
                        value,
                        combine,
                    } => {
                        if at!(index) >= Slot::at(at!(buffer)).length {
                            return Err(out_of_bounds());
                        }
                        let (data, index, value) =
                            (Heap::data(at!(buffer))?, at!(index) as usize, at!(value));
                        store(
                            data,
                            width,
                            index,
                            combine.map_or(value, |combine| {
                                combine(load(data, width, index), value, 0)
                            }),
                        );
                    }
                    JumpUnlessInside {
                        buffer,
                        index,
                        lanes,
                        target,
                    } => {
                        if at!(index).saturating_add(lanes.into()) > Slot::at(at!(buffer)).length {
                            next = target as usize;
                        }
                    }
                    Retain(buffer) => Slot::at(at!(buffer)).retain(),
                    Release(buffer) => self.heap.release(at!(buffer)),
                    Jump(target) => {
                        self.cancellation.poll()?;
                        next = target as usize;
                    }
                    JumpUnless { condition, target } => {
                        if at!(condition) == 0 {
                            next = target as usize;
                        }
                    }
                    Next {
                        counter,
                        end,
                        target,
                    } => {
                        at!(counter) = at!(counter).wrapping_add(1);
                        if (at!(counter) as i64) < at!(end) as i64 {
                            self.cancellation.poll()?;
                            next = target as usize;
                        }
                    }
                    Check {
                        condition,
                        check,
                        ref values,
                    } => {
                        if at!(condition) == 0 {
                            return Err(plan.failure(
                                check,
                                values
                                    .iter()
                                    .map(|&(ty, value)| Scalar::from_bits(ty, at!(value))),
                            ));
                        }
                    }
                    Routine(ref routine) => {
                        let (call, arguments, results) = &**routine;
                        self.words.clear();
                        self.words
                            .extend(arguments.iter().map(|argument| at!(*argument)));
                        self.words.resize(arguments.len() + results.len(), 0);
                        let (given, made) = self.words.split_at_mut(arguments.len());
                        let outcome =
                            call.perform(&mut self.heap, (&Alone, self.cancellation), given, made);
                        match outcome.map_err(|failure: Failure| call.blame(failure, plan))? {
                            Some(request) => break Exit::Request(request),
                            None => results
                                .iter()
                                .zip(made)
                                .for_each(|(result, word)| at!(*result) = *word),
                        }
                    }
                    Call(ref call) => break Exit::Call(call),
                    Return => break Exit::Return,
                }
            }
        };
        self.frame.next = next;
        Ok(exit)
    }
}

/// # Safety
/// `data` is aligned, and has an element of this width at the index.
#[inline]
unsafe fn load(data: *mut u8, width: u8, index: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            1 => data.add(index).read().into(),
            2 => data.cast::<u16>().add(index).read().into(),
            4 => data.cast::<u32>().add(index).read().into(),
            _ => data.cast::<u64>().add(index).read(),
        }
    }
}

/// # Safety
/// As for [`load`].
#[inline]
unsafe fn store(data: *mut u8, width: u8, index: usize, bits: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match width {
            1 => data.add(index).write(bits as u8),
            2 => data.cast::<u16>().add(index).write(bits as u16),
            4 => data.cast::<u32>().add(index).write(bits as u32),
            _ => data.cast::<u64>().add(index).write(bits),
        }
    }
}
