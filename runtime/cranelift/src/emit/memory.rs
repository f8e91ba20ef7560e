//! Loads, stores and routines. Every access is checked against its buffer, which is what makes it sound to
//! run a plan: a load falls back on element 0, a store fails, and a vector leaves its sweep.

use super::state::*;
use crate::support::{self, Fault};
use arrc_machine::{RoutineCall, Slot, State};
use arrc_plan::loops::{Argument, Expression, MOST_LANES, Operand, Routine, Site, Variable};
use arrc_values::Operator;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types::*};

/// What a vector loads when it is out of bounds, and cannot leave its sweep.
static ZEROS: [u64; MOST_LANES as usize] = [0; _];

impl Emitter<'_, '_> {
    pub fn assume(&mut self, condition: Value) {
        let leave = self.leave.expect("the verifier wants a sweep here");
        self.continue_if(condition, leave);
    }

    fn address(&mut self, buffer: Variable, index: Value) -> Value {
        let (data, width) = (self.buffer(buffer).data, self.ty(buffer).element().bytes());
        let distance = self.code.ins().ishl_imm_u(index, i64::from(width.ilog2()));
        self.code.ins().iadd(data, distance)
    }

    /// Whether this many elements lie in the buffer, from the index on.
    fn is_inside(&mut self, buffer: Variable, index: Value, lanes: u8) -> Value {
        let mut starts = self.buffer(buffer).length;
        if lanes > 1 {
            starts = self.derived(starts, Derived::Starts(lanes), |code| {
                let (fewer, zero) = (
                    code.ins().iadd_imm_s(starts, 1 - i64::from(lanes)),
                    code.ins().iconst(I64, 0),
                );
                code.ins().smax(fewer, zero)
            });
        }
        let starts = self.parked(starts);
        self.code.ins().icmp(IntCC::UnsignedLessThan, index, starts)
    }

    /// The address of a vector, and the offset of each register's part of it.
    fn locate(
        &mut self,
        buffer: Variable,
        index: Value,
        lanes: u8,
        stores: bool,
    ) -> (Value, impl Iterator<Item = i32> + use<>) {
        let inside = self.is_inside(buffer, index, lanes);
        match (self.is_committed, stores) {
            (false, _) => self.assume(inside),
            (true, true) => self.require(inside, Fault::OutOfBounds, &[]),
            (true, false) => {}
        }
        let mut address = self.address(buffer, index);
        if self.is_committed && !stores {
            let zeros = self.word(ZEROS.as_ptr().expose_provenance() as i64);
            address = self.code.ins().select(inside, address, zeros);
        }
        let width = self.ty(buffer).element().bytes();
        (
            address,
            (0..i32::from(lanes) * width as i32).step_by((4 * width).min(16)),
        )
    }

    pub fn load(&mut self, result: Variable, buffer: Variable, index: Operand) {
        let (index, element) = (self.scalar(index), self.ty(buffer).element());
        let held = match self.ty(result).lanes() {
            Some(lanes) => {
                let (address, offsets) = self.locate(buffer, index, lanes, false);
                Held::Vector(
                    offsets
                        .map(|offset| self.load_register(element, address, offset))
                        .collect(),
                )
            }
            None => {
                let (inside, zero) = (self.is_inside(buffer, index, 1), self.word(0));
                let index = self.code.ins().select(inside, index, zero);
                let address = self.address(buffer, index);
                Held::Scalar(
                    self.code
                        .ins()
                        .load(machine_type(element), TRUSTED, address, 0),
                )
            }
        };
        self.held.insert(result, held);
    }

    pub fn store(
        &mut self,
        buffer: Variable,
        index: Operand,
        value: Operand,
        combine: Option<Operator>,
    ) {
        let (index, element) = (self.scalar(index), self.ty(buffer).element());
        let Some(lanes) = self.ty(value).lanes() else {
            let inside = self.is_inside(buffer, index, 1);
            self.require(inside, Fault::OutOfBounds, &[]);
            let (address, mut value) = (self.address(buffer, index), self.scalar(value));
            if let Some(operator) = combine {
                let old = self
                    .code
                    .ins()
                    .load(machine_type(element), TRUSTED, address, 0);
                value = self.apply(operator, element, &[old, value]);
            }
            self.code.ins().store(TRUSTED, value, address, 0);
            return;
        };
        let (address, offsets) = self.locate(buffer, index, lanes, true);
        for (mut register, offset) in self
            .registers(value, lanes, element.bytes().max(4))
            .into_iter()
            .zip(offsets)
        {
            if let Some(operator) = combine {
                let old = self.load_register(element, address, offset);
                register = self.combine_registers(operator, element, [old, register]);
            }
            self.store_register(element, register, address, offset);
        }
    }

    /// Whether the host may use a buffer without asking the device.
    fn is_here(&mut self, buffer: Variable, writing: bool) -> Value {
        let slot = self.buffer(buffer).slot;
        let address =
            self.code
                .ins()
                .load(I64, FIXED, slot, std::mem::offset_of!(Slot, state) as i32);
        let state = self.code.ins().atomic_load(I8, TRUSTED, address);
        self.code.ins().icmp_imm_u(
            IntCC::UnsignedLessThanOrEqual,
            state,
            State::last_for(writing) as i64,
        )
    }

    pub fn routine(
        &mut self,
        whole: &Expression,
        (routine, arguments, site): (&Routine, &[Argument], Site),
        results: &[Variable],
    ) {
        let call = |this: &mut Self| {
            let mut values = Vec::new();
            whole.for_each_operand(&mut |operand| values.push(this.scalar(operand)));
            let call = keep(
                &mut this.tables.routines,
                RoutineCall::new(routine, arguments, results, site, &this.function.types),
            );
            let (call, count) = (this.word(call), this.word(values.len() as i64));
            let words = this.pass(&values, values.len() + results.len());
            this.try_support(support::routine as _, [call, words, count]);
            this.load_words(words, values.len(), results);
        };
        // Between kernels, a loop on the host seldom needs the device for its elements.
        match (routine, arguments, results) {
            (Routine::Allocate(_), _, &[buffer]) if self.local.contains_key(&buffer) => {
                self.allocate_local(buffer, arguments, call)
            }
            (Routine::Fetch { to_write }, [Argument::Array(array)], _) => {
                let is_here = self.is_here(array.buffer, *to_write);
                self.usually(is_here, |_| (), call);
            }
            (Routine::Copy, [Argument::Array(to), Argument::Scalar(value)], _)
                if to.axes.is_empty() =>
            {
                let is_here = self.is_here(to.buffer, true);
                self.usually(
                    is_here,
                    |this| this.store(to.buffer, to.offset, *value, None),
                    call,
                );
            }
            _ => call(self),
        }
    }

    pub fn usually(
        &mut self,
        condition: Value,
        usual: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (rare, end) = (self.cold_block(), self.code.create_block());
        self.continue_if(condition, rare);
        usual(self);
        self.code.ins().jump(end, &[]);
        self.code.switch_to_block(rare);
        otherwise(self);
        self.code.ins().jump(end, &[]);
        self.code.switch_to_block(end);
    }
}
