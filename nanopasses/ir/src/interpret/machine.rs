//! Runs the flat code.

use super::Tracer;
use super::code::*;
use super::view::{self, Axis, Budget, View};
use crate::Scalar;
use arrc_values::{Array, Failure, FailureKind};
use std::{mem, rc::Rc};

/// Deep enough for any recursion that ends, and reached quickly by one that does not.
const MOST_CALLS: usize = 1 << 22;

pub struct Machine<'a> {
    code: &'a Code,
    registers: Vec<u64>,
    arrays: Vec<View>,
    budget: Rc<Budget>,
    tracer: &'a mut dyn Tracer,
    next: usize,
    frames: Vec<Frame<'a>>,
    /// For each routine, how many of its calls are under way, and whether its results are kept.
    activity: Vec<(usize, bool)>,
    /// The slots of the calls that a recursive call has interrupted.
    saved_registers: Vec<u64>,
    saved_arrays: Vec<View>,
    /// Arguments or results on their way from one routine's slots to another's.
    in_transit: Vec<(u64, Option<View>)>,
}

struct Frame<'a> {
    routine: usize,
    results: &'a [Slot],
    resume: usize,
}

impl<'a> Machine<'a> {
    pub fn new(code: &'a Code, budget: usize, tracer: &'a mut dyn Tracer) -> Self {
        Self {
            code,
            registers: code.registers.clone(),
            arrays: vec![View::default(); code.array_slots],
            budget: Budget::new(budget),
            tracer,
            next: 0,
            frames: Vec::new(),
            activity: vec![(0, false); code.routines.len()],
            saved_registers: Vec::new(),
            saved_arrays: Vec::new(),
            in_transit: Vec::new(),
        }
    }

    /// Runs an entry point's routine, in whose parameters and results each array follows its sizes.
    pub fn call(mut self, index: usize, arguments: Vec<Array>) -> Result<Vec<Array>, Failure> {
        let routine = &self.code.routines[index];
        let misfit = || Failure::new(FailureKind::Usage, "The arguments do not have the entry point's types.");
        let mut parameters = routine.parameters.iter();
        for argument in arguments {
            let sizes: Vec<u64> = argument.shape().iter().map(|&extent| extent as u64).collect();
            for value in sizes.iter().map(|&size| Scalar::from(size as i64).into()).chain([argument]) {
                let fits = |wanted: &&Typed| (wanted.element, wanted.rank) == (value.element(), value.shape().len());
                match (parameters.next().filter(fits).ok_or_else(misfit)?.slot, value.as_scalar()) {
                    (Slot::Scalar(to), Some(scalar)) => self.registers[to as usize] = scalar.bits(),
                    (Slot::Array(to), _) => {
                        let (width, bytes) = (value.element().bytes(), Some(value.into_bytes()));
                        self.arrays[to as usize].allocate(&self.budget, width, sizes.iter().copied(), bytes)?;
                    }
                    _ => return Err(misfit()),
                }
            }
        }
        if parameters.next().is_some() {
            return Err(misfit());
        }
        (self.next, self.activity[index].0) = (routine.start as usize, 1);
        self.run().map_err(|failure| {
            let places = [self.next].into_iter().chain(self.frames.iter().rev().take(1000).map(|frame| frame.resume));
            failure.at(places.flat_map(|after| self.code.origins.chain(self.code.sources[after - 1])))
        })?;
        let (mut leaves, mut rest) = (Vec::new(), &routine.results[..]);
        while let Some(result) = rest.split_off_last() {
            let sizes = rest.split_off(rest.len().saturating_sub(result.rank)..).unwrap_or_default();
            leaves.push(self.export(result, Some(sizes))?);
        }
        leaves.reverse();
        Ok(leaves)
    }

    fn export(&self, value: &Typed, sizes: Option<&[Typed]>) -> Result<Array, Failure> {
        let Slot::Array(array) = value.slot else {
            return Ok(Scalar::from_bits(value.element, self.bits(value.slot)).into());
        };
        let view = &self.arrays[array as usize];
        let shape = match sizes {
            Some(sizes) => sizes.iter().map(|size| (self.bits(size.slot) as i64).max(0) as usize).collect(),
            None => view.shape().map(|extent| extent as usize).collect(),
        };
        let message = "A result does not have the shape of its type, as happens if a size under `#[unsafe]` is false.";
        Array::new(value.element, shape, view.to_bytes(&self.budget)?)
            .ok_or_else(|| Failure::new(FailureKind::Program, message))
    }

    fn bits(&self, slot: Slot) -> u64 {
        if let Slot::Scalar(register) = slot { self.registers[register as usize] } else { 0 }
    }

    fn run(&mut self) -> Result<(), Failure> {
        loop {
            match self.run_scalars()? {
                Bulk::Return if self.frames.is_empty() => return Ok(()),
                bulk => self.bulk(bulk)?,
            }
        }
    }

    /// The inner loop, which runs up to the next bulk instruction.
    fn run_scalars(&mut self) -> Result<&'a Bulk, Failure> {
        let (instructions, registers, arrays) =
            (&self.code.instructions[..], &mut self.registers[..], &self.arrays[..]);
        let mut next = self.next;
        macro_rules! at {
            ($register:expr) => {
                registers[*$register as usize]
            };
        }
        macro_rules! jump {
            ($target:expr, $condition:expr) => {
                if $condition {
                    next = *$target as usize
                }
            };
        }
        macro_rules! load {
            ($to:expr, $array:expr, $indices:expr) => {{
                let view = &arrays[*$array as usize];
                at!($to) = view.read(view.locate($indices));
            }};
        }
        macro_rules! store {
            ($array:expr, $indices:expr, $from:expr) => {{
                let view = &arrays[*$array as usize];
                view.write(view.locate($indices), at!($from));
            }};
        }
        loop {
            next += 1;
            match &instructions[next - 1] {
                Instruction::Apply { function, to, operands: [a, b, c] } => at!(to) = function(at!(a), at!(b), at!(c)),
                Instruction::Move { to, from } => at!(to) = at!(from),
                Instruction::Jump(target) => next = *target as usize,
                Instruction::JumpUnless { condition, target } => jump!(target, at!(condition) == 0),
                Instruction::JumpIf { condition, target } => jump!(target, at!(condition) != 0),
                Instruction::Enter { counter, bound, target } => {
                    at!(counter) = 0;
                    jump!(target, at!(bound) as i64 <= 0);
                }
                Instruction::Next { counter, bound, target } => {
                    at!(counter) = at!(counter).wrapping_add(1);
                    jump!(target, at!(counter) < at!(bound));
                }
                Instruction::Guard { array, dimension, index, target } => {
                    let axis = arrays[*array as usize].axes.get(*dimension as usize);
                    jump!(target, axis.is_none_or(|axis| at!(index) >= axis.extent));
                }
                Instruction::Load1 { to, array, index } => load!(to, array, std::iter::once(at!(index))),
                Instruction::Load2 { to, array, indices } => load!(to, array, indices.iter().map(|index| at!(index))),
                Instruction::Load { to, array, indices } => load!(to, array, indices.iter().map(|index| at!(index))),
                Instruction::Store1 { array, index, from } => store!(array, std::iter::once(at!(index)), from),
                Instruction::Store { array, indices, from } => store!(array, indices.iter().map(|i| at!(i)), from),
                Instruction::Check { condition, message } => {
                    if at!(condition) == 0 {
                        self.next = next;
                        return Err(failed_check(message, registers));
                    }
                }
                Instruction::Bulk(bulk) => {
                    self.next = next;
                    return Ok(bulk);
                }
            }
        }
    }

    fn bulk(&mut self, bulk: &'a Bulk) -> Result<(), Failure> {
        let (registers, arrays, budget) = (&self.registers, &mut self.arrays, &self.budget);
        let at = |register: &Register| registers[*register as usize];
        match bulk {
            Bulk::Allocate { to, element, shape } => {
                // A negative size's own check is dropped if nothing reads that array, but others may share the size.
                let extents = || shape.iter().map(|size| at(size) as i64);
                if extents().any(|extent| extent < 0) && extents().all(|extent| extent != 0) {
                    let message = format!("An array cannot have the shape {:?}.", extents().collect::<Vec<_>>());
                    return Err(Failure::new(FailureKind::Program, message));
                }
                arrays[*to as usize].allocate(budget, element.bytes(), shape.iter().map(at), None)?;
            }
            Bulk::Alias { to, from } => {
                let (to, from) = share(arrays, *to, *from)?;
                to.axes.extend_from_slice(&from.axes);
            }
            Bulk::Slice { to, from, cuts } => {
                let (to, from) = share(arrays, *to, *from)?;
                to.offset = from.locate(cuts.iter().map(|(Cut::At(start) | Cut::Range { start, .. })| at(start)));
                for (position, axis) in from.axes.iter().enumerate() {
                    match cuts.get(position) {
                        Some(Cut::At(_)) => {}
                        Some(Cut::Range { count, step, .. }) => to.axes.push(Axis {
                            extent: (at(count) as i64).max(0) as u64,
                            stride: axis.stride.wrapping_mul(at(step) as usize),
                        }),
                        None => to.axes.push(*axis),
                    }
                }
            }
            Bulk::Transpose { to, from, permutation } => {
                let (to, from) = share(arrays, *to, *from)?;
                to.axes.extend(permutation.iter().filter_map(|&dimension| from.axes.get(dimension)));
            }
            Bulk::Reshape { to, from, shape } => {
                let (to, from) = share(arrays, *to, *from)?;
                if !from.is_row_major() {
                    to.copy(budget, from)?;
                }
                to.lay_out(shape.iter().map(at));
            }
            Bulk::Copy { to, from } => share(arrays, *to, *from).and_then(|(to, from)| to.copy(budget, from))?,
            Bulk::Assign { to, from } => match from {
                Slot::Array(from) => arrays[*to as usize].assign(budget, &arrays[*from as usize])?,
                Slot::Scalar(from) => arrays[*to as usize].fill(at(from)),
                Slot::Nothing => {}
            },
            Bulk::Iota { to, start, step } => {
                let (to, mut value, step) = (&arrays[*to as usize], at(start), at(step));
                to.with_bytes(|bytes| {
                    for position in (0..bytes.len()).step_by(to.width) {
                        view::write(bytes, position, to.width, value);
                        value = value.wrapping_add(step);
                    }
                });
            }
            Bulk::Constants { to, bytes } => arrays[*to as usize].with_bytes(|to| {
                let length = to.len().min(bytes.len());
                to[..length].copy_from_slice(&bytes[..length]);
            }),
            Bulk::Release(slots) => slots.iter().for_each(|&slot| arrays[slot as usize].release()),
            Bulk::Trace { label, values } => {
                let values = values.iter().map(|value| self.export(value, None)).collect::<Result<Vec<_>, _>>()?;
                self.tracer.trace(label, &values);
            }
            Bulk::Call { routine, arguments, results } => self.enter(*routine, arguments, results)?,
            Bulk::Return => self.leave(),
        }
        Ok(())
    }

    fn pick_up(&mut self, slots: impl Iterator<Item = Slot>) {
        for slot in slots {
            let view = if let Slot::Array(array) = slot { Some(self.arrays[array as usize].clone()) } else { None };
            self.in_transit.push((self.bits(slot), view));
        }
    }

    fn put_down(&mut self, slots: impl Iterator<Item = Slot>) {
        for (slot, (bits, view)) in slots.zip(self.in_transit.drain(..)) {
            match slot {
                Slot::Scalar(register) => self.registers[register as usize] = bits,
                Slot::Array(array) => self.arrays[array as usize] = view.unwrap_or_default(),
                Slot::Nothing => {}
            }
        }
    }

    fn enter(&mut self, index: usize, arguments: &[Slot], results: &'a [Slot]) -> Result<(), Failure> {
        let routine = &self.code.routines[index];
        let (calls, kept) = self.activity[index];
        if kept {
            self.pick_up(routine.results.iter().map(|result| result.slot));
            self.put_down(results.iter().copied());
            return Ok(());
        }
        if self.frames.len() == MOST_CALLS {
            return Err(Failure::new(FailureKind::Limit, format!("The recursion is over {MOST_CALLS} calls deep.")));
        }
        self.pick_up(arguments.iter().copied());
        if calls > 0 {
            self.budget.take(frame_size(routine))?;
            self.saved_registers.extend_from_slice(&self.registers[routine.registers.clone()]);
            self.saved_arrays.extend(self.arrays[routine.arrays.clone()].iter_mut().map(mem::take));
        }
        self.put_down(routine.parameters.iter().map(|parameter| parameter.slot));
        self.activity[index].0 += 1;
        self.frames.push(Frame { routine: index, results, resume: self.next });
        self.next = routine.start as usize;
        Ok(())
    }

    fn leave(&mut self) {
        let Some(Frame { routine: index, results, resume }) = self.frames.pop() else { return };
        let routine = &self.code.routines[index];
        self.pick_up(routine.results.iter().map(|result| result.slot));
        self.activity[index] = (self.activity[index].0 - 1, routine.constant);
        let (registers, arrays) =
            (&mut self.registers[routine.registers.clone()], &mut self.arrays[routine.arrays.clone()]);
        if self.activity[index].0 > 0 {
            self.budget.give_back(frame_size(routine));
            let saved = self.saved_registers.drain(self.saved_registers.len() - registers.len()..);
            registers.copy_from_slice(saved.as_slice());
            let saved = self.saved_arrays.drain(self.saved_arrays.len() - arrays.len()..);
            arrays.iter_mut().zip(saved).for_each(|(array, saved)| *array = saved);
        } else if !routine.constant {
            arrays.iter_mut().for_each(View::release);
        }
        self.put_down(results.iter().copied());
        self.next = resume;
    }
}

/// What it costs to interrupt a call of `routine`.
fn frame_size(routine: &Routine) -> usize {
    routine.registers.len() * size_of::<u64>() + routine.arrays.len() * size_of::<View>()
}

/// Points slot `to` at the memory of slot `from`, and gives both.
fn share(arrays: &mut [View], to: ArraySlot, from: ArraySlot) -> Result<(&mut View, &View), Failure> {
    let slots = arrays.get_disjoint_mut([to as usize, from as usize]);
    let [to, from] = slots.map_err(|_| Failure::new(FailureKind::Internal, "A view is made from itself."))?;
    to.share(from);
    Ok((to, from))
}

#[cold]
fn failed_check(message: &[Piece], registers: &[u64]) -> Failure {
    let text = |piece: &Piece| match piece {
        Piece::Text(text) => text.to_string(),
        Piece::Value(register, ty) => Scalar::from_bits(*ty, registers[*register as usize]).unsuffixed(),
    };
    Failure::new(FailureKind::Program, message.iter().map(text).collect::<String>())
}
