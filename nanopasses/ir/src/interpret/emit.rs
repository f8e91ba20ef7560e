//! Appends instructions to the code. Nothing here knows the IR, so it is compiled once for all languages.

use super::code::*;
use crate::{Operator, Origin, ScalarType};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Emitter {
    pub code: Code,
    pub origin: Origin,
    /// The registers that hold the current function's constants.
    constants: FxHashMap<u64, Register>,
    /// How many loops enclose the next instruction.
    loops: usize,
    /// The `Release` instructions so far, and for each array slot, the first of them after its last use.
    releases: Vec<Label>,
    released_by: FxHashMap<ArraySlot, usize>,
    array_used: bool,
}

/// A loop whose body is being emitted.
pub struct OpenLoop {
    pub counter: Register,
    bound: Register,
    enter: Label,
}

impl Emitter {
    pub fn here(&self) -> Label {
        self.code.instructions.len() as Label
    }

    pub fn emit(&mut self, instruction: Instruction) -> Label {
        self.code.instructions.push(instruction);
        self.code.sources.push(self.origin);
        self.here() - 1
    }

    pub fn bulk(&mut self, bulk: Bulk) -> Label {
        self.emit(Instruction::Bulk(bulk.into()))
    }

    /// Makes the jump at `jump` lead to the next instruction.
    pub fn land(&mut self, jump: Label) {
        use Instruction::*;
        let here = self.here();
        if let Jump(target) | JumpUnless { target, .. } | Enter { target, .. } | Guard { target, .. } =
            &mut self.code.instructions[jump as usize]
        {
            *target = here;
        }
    }

    pub fn register(&mut self) -> Register {
        self.code.registers.push(0);
        self.code.registers.len() as Register - 1
    }

    pub fn constant(&mut self, bits: u64) -> Register {
        *self.constants.entry(bits).or_insert_with(|| {
            self.code.registers.push(bits);
            self.code.registers.len() as Register - 1
        })
    }

    pub fn array_slot(&mut self) -> ArraySlot {
        let slot = self.code.array_slots as ArraySlot;
        self.code.array_slots += 1;
        self.used(Slot::Array(slot));
        slot
    }

    pub fn slot_like(&mut self, slot: Slot) -> Slot {
        match slot {
            Slot::Scalar(_) => Slot::Scalar(self.register()),
            Slot::Array(_) => Slot::Array(self.array_slot()),
            Slot::Nothing => Slot::Nothing,
        }
    }

    /// Keeps the slot's array alive until here.
    pub fn used(&mut self, slot: Slot) -> Slot {
        if let Slot::Array(array) = slot {
            self.released_by.insert(array, self.releases.len());
            self.array_used = true;
        }
        slot
    }

    /// Frees the arrays whose last use is behind. Within a loop, the next iteration does that by overwriting.
    pub fn release(&mut self) {
        if self.loops == 0 && std::mem::take(&mut self.array_used) {
            let release = self.bulk(Bulk::Release(Vec::new()));
            self.releases.push(release);
        }
    }

    pub fn finish_function(&mut self) {
        self.bulk(Bulk::Return);
        for (slot, release) in self.released_by.drain() {
            if let Some(&label) = self.releases.get(release)
                && let Instruction::Bulk(bulk) = &mut self.code.instructions[label as usize]
                && let Bulk::Release(slots) = &mut **bulk
            {
                slots.push(slot);
            }
        }
        self.releases.clear();
        self.constants.clear();
    }

    pub fn apply(&mut self, operator: Operator, ty: ScalarType, operands: &[Register]) -> Register {
        let to = self.register();
        let operands = std::array::from_fn(|position| operands.get(position).copied().unwrap_or(to));
        self.emit(Instruction::Apply { function: operator.resolve(ty), to, operands });
        to
    }

    fn move_one(&mut self, to: Slot, from: Slot) {
        match (self.used(to), self.used(from)) {
            (Slot::Scalar(to), Slot::Scalar(from)) if to != from => self.emit(Instruction::Move { to, from }),
            (Slot::Array(to), Slot::Array(from)) if to != from => self.bulk(Bulk::Alias { to, from }),
            _ => return,
        };
    }

    /// Moves all at once: a source that is overwritten before it is read goes through a spare slot.
    pub fn move_all(&mut self, to: &[Slot], from: &[Slot]) {
        let positions: FxHashMap<Slot, usize> = to.iter().copied().zip(0..).collect();
        let overwritten = |(position, slot)| positions.get(slot).is_some_and(|&written| written < position);
        let saved: Vec<bool> = from.iter().enumerate().map(overwritten).collect();
        let from: Vec<Slot> =
            from.iter().zip(saved).map(|(&slot, save)| if save { self.duplicate(slot) } else { slot }).collect();
        to.iter().zip(from).for_each(|(&to, from)| self.move_one(to, from));
    }

    /// A new slot with the same value, which for an array means the same memory.
    pub fn duplicate(&mut self, from: Slot) -> Slot {
        let to = self.slot_like(from);
        self.move_one(to, from);
        to
    }

    /// The same value, in memory of its own.
    pub fn copy(&mut self, value: Slot) -> Slot {
        let Slot::Array(from) = value else { return value };
        let to = self.array_slot();
        self.bulk(Bulk::Copy { to, from });
        Slot::Array(to)
    }

    pub fn repeat(&mut self) {
        self.loops += 1;
    }

    pub fn end_repeat(&mut self) {
        self.loops -= 1;
    }

    pub fn open_loop(&mut self, bound: Register) -> OpenLoop {
        self.repeat();
        let counter = self.register();
        OpenLoop { counter, bound, enter: self.emit(Instruction::Enter { counter, bound, target: 0 }) }
    }

    pub fn close_loop(&mut self, OpenLoop { counter, bound, enter }: OpenLoop) {
        self.emit(Instruction::Next { counter, bound, target: enter + 1 });
        self.land(enter);
        self.end_repeat();
    }

    pub fn slice(&mut self, from: ArraySlot, cuts: Vec<Cut>) -> ArraySlot {
        let to = self.array_slot();
        self.bulk(Bulk::Slice { to, from, cuts });
        to
    }

    /// The element or row at `indices` of an array of that rank.
    pub fn load(&mut self, array: ArraySlot, rank: usize, indices: &[Register]) -> Slot {
        if indices.len() < rank {
            return Slot::Array(self.slice(array, indices.iter().copied().map(Cut::At).collect()));
        }
        let to = self.register();
        self.emit(match *indices {
            [index] => Instruction::Load1 { to, array, index },
            [row, column] => Instruction::Load2 { to, array, indices: [row, column] },
            _ => Instruction::Load { to, array, indices: indices.into() },
        });
        Slot::Scalar(to)
    }

    /// Overwrites the element or row at `indices`.
    pub fn store(&mut self, array: ArraySlot, indices: &[Register], value: Slot) {
        match (value, indices) {
            (Slot::Scalar(from), &[index]) => self.emit(Instruction::Store1 { array, index, from }),
            (Slot::Scalar(from), _) => self.emit(Instruction::Store { array, indices: indices.into(), from }),
            _ => {
                let to = self.slice(array, indices.iter().copied().map(Cut::At).collect());
                self.bulk(Bulk::Assign { to, from: value })
            }
        };
    }
}
