//! Loads, stores and routines. The module shares the runtime's memory, so every access is checked against its buffer:
//! a load falls back on element 0, a store fails, and a vector leaves its sweep.

use super::state::*;
use super::unit::*;
use crate::protocol::{Import, Service, status};
use arrc_machine::{LARGEST_VARYING, RoutineCall, Slot, State};
use arrc_plan::loops::{
    Argument, Block, Expression, MOST_LANES, Operand, Routine, Site, Type, Variable,
};
use arrc_values::{Operator, ScalarType};
use std::mem::offset_of;
use wasm_encoder::ValType;

/// What a vector loads when it is out of bounds, and cannot leave its sweep.
static ZEROS: [u64; MOST_LANES as usize] = [0; _];

pub type Call<'a> = (&'a Routine, &'a [Argument], Site);

impl Emitter<'_> {
    /// Pops a condition.
    pub fn assume(&mut self) {
        let leave = self.scope.leave.expect("the verifier wants a sweep here");
        self.code().i32_eqz();
        self.unit().jump_if(leave, Some(false));
    }

    /// Computes, before a sweep, what its vectors need of the variables from outside it.
    pub fn derive_invariants(&mut self, body: &Block) {
        let mut wanted = Vec::new();
        body.for_each_statement(&mut |statement| {
            let lanes = statement
                .results
                .first()
                .and_then(|result| self.ty(*result).lanes());
            match &statement.expression {
                Expression::Apply(_, operands) if lanes.is_some() => {
                    let scalars = operands.iter().filter_map(|operand| operand.variable());
                    let splats = scalars.filter(
                        |own| matches!(self.ty(*own), Type::Scalar(ty) if ty != ScalarType::Bool),
                    );
                    wanted.extend(splats.map(|own| (own, Derived::Splat)));
                }
                Expression::Load { buffer, .. } => {
                    wanted.extend(lanes.map(|lanes| (*buffer, Derived::Starts(lanes))))
                }
                Expression::Store { buffer, value, .. } => wanted.extend(
                    self.ty(*value)
                        .lanes()
                        .map(|lanes| (*buffer, Derived::Starts(lanes))),
                ),
                _ => {}
            }
        });
        for (variable, what) in wanted {
            let is_outside =
                self.scope.held.contains_key(&variable) && !body.parameters.contains(&variable);
            if is_outside && self.derived(variable, what).is_none() {
                let value = match what {
                    Derived::Splat => {
                        self.splat(variable.into(), self.ty(variable).element().bytes())
                    }
                    Derived::Starts(lanes) => self.starts(variable, lanes),
                };
                self.scope.derived.push((variable, what, value));
            }
        }
    }

    /// The number of indices at which this many lanes fit.
    fn starts(&mut self, buffer: Variable, lanes: u8) -> Value {
        let length = self.parts(buffer)[2];
        if lanes == 1 {
            return length;
        }
        self.derived(buffer, Derived::Starts(lanes))
            .unwrap_or_else(|| {
                self.push(length)
                    .i64_const(i64::from(lanes) - 1)
                    .i64_sub()
                    .i64_const(0);
                self.push(length)
                    .i64_const(lanes.into())
                    .i64_ge_u()
                    .select();
                self.keep(ValType::I64)
            })
    }

    /// Pushes whether this many elements lie in the buffer, from the index on.
    fn is_inside(&mut self, buffer: Variable, index: Value, lanes: u8) {
        let starts = self.starts(buffer, lanes);
        self.push_all(&[index, starts]).i64_lt_u();
    }

    /// Turns the `i32` index on the stack into an address.
    fn address(&mut self, buffer: Variable) {
        let (parts, width) = (self.parts(buffer), self.ty(buffer).element().bytes());
        self.code().i32_const(width.ilog2() as i32).i32_shl();
        if self.tables.defers {
            self.push(parts[0])
                .i32_load(at(offset_of!(Slot, data)))
                .i32_eqz();
            self.unit().branch(None, Some(false));
            self.store_words(&[buffer.into()]);
            self.serve(Service::Storage, None);
            self.unit().end();
            self.push(parts[0])
                .i32_load(at(offset_of!(Slot, data)))
                .i32_add();
        } else {
            self.push(parts[1]).i32_add();
        }
    }

    /// The address of a vector, and the offset of each register's part of it.
    fn locate(
        &mut self,
        buffer: Variable,
        index: Value,
        lanes: u8,
        stores: bool,
    ) -> (Value, impl Iterator<Item = usize> + use<>) {
        let is_free = self.scope.is_committed && !stores;
        if !is_free {
            self.is_inside(buffer, index, lanes);
            if self.scope.is_committed {
                self.require(status::OUT_OF_BOUNDS, &[])
            } else {
                self.assume()
            }
        }
        self.push(index).i32_wrap_i64();
        self.address(buffer);
        if is_free {
            self.code()
                .i32_const(ZEROS.as_ptr().expose_provenance() as i32);
            self.is_inside(buffer, index, lanes);
            self.code().select();
        }
        let width = self.ty(buffer).element().bytes();
        (
            self.keep(ValType::I32),
            (0..usize::from(lanes) * width).step_by((4 * width).min(16)),
        )
    }

    /// Turns the address on the stack into its element.
    fn load_scalar(&mut self, element: ScalarType) {
        let mut code = self.code();
        match element {
            ScalarType::I8 => code.i32_load8_s(at(0)),
            ScalarType::U8 | ScalarType::Bool => code.i32_load8_u(at(0)),
            ScalarType::I16 => code.i32_load16_s(at(0)),
            ScalarType::U16 | ScalarType::F16 => code.i32_load16_u(at(0)),
            ScalarType::I32 | ScalarType::U32 => code.i32_load(at(0)),
            ScalarType::I64 | ScalarType::U64 => code.i64_load(at(0)),
            ScalarType::F32 => code.f32_load(at(0)),
            ScalarType::F64 => code.f64_load(at(0)),
        };
    }

    pub fn load(&mut self, result: Variable, buffer: Variable, index: Operand) {
        let (index, element) = (self.scalar(index), self.ty(buffer).element());
        if let Some(lanes) = self.ty(result).lanes() {
            let (address, offsets) = self.locate(buffer, index, lanes, false);
            let registers: Vec<Value> = offsets
                .map(|offset| self.load_register(element, address, offset))
                .collect();
            return self.bind(result, &registers);
        }
        self.push(index).i32_wrap_i64().i32_const(0);
        self.is_inside(buffer, index, 1);
        self.code().select();
        self.address(buffer);
        self.load_scalar(element);
        self.define(result);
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
            return self.store_scalar(buffer, index, self.scalar(value), combine);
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

    fn store_scalar(
        &mut self,
        buffer: Variable,
        index: Value,
        mut value: Value,
        combine: Option<Operator>,
    ) {
        let element = self.ty(buffer).element();
        self.is_inside(buffer, index, 1);
        self.require(status::OUT_OF_BOUNDS, &[]);
        self.push(index).i32_wrap_i64();
        self.address(buffer);
        let address = self.keep(ValType::I32);
        if let Some(operator) = combine {
            self.push(address);
            self.load_scalar(element);
            let old = self.keep(value.ty());
            self.apply(operator, element, &[old, value]);
            value = self.keep(value.ty());
        }
        let mut code = self.push_all(&[address, value]);
        match (value.ty(), element.bytes()) {
            (ValType::F32, _) => code.f32_store(at(0)),
            (ValType::F64, _) => code.f64_store(at(0)),
            (_, 1) => code.i32_store8(at(0)),
            (_, 2) => code.i32_store16(at(0)),
            (_, 4) => code.i32_store(at(0)),
            _ => code.i64_store(at(0)),
        };
    }

    /// Opens a branch on whether the host may use a buffer without asking the device.
    fn if_here(&mut self, buffer: Variable, writing: bool) {
        let mut code = self.push(self.scalar(buffer));
        code.i32_load(at(offset_of!(Slot, state)))
            .i32_load8_u(at(0));
        code.i32_const(State::last_for(writing) as i32).i32_le_u();
        self.unit().branch(None, Some(true));
    }

    /// Leaves the results in the words, after the operands.
    pub fn routine(
        &mut self,
        (routine, arguments, site): Call,
        operands: &[Operand],
        results: &[Variable],
        point: Option<u32>,
    ) {
        // Between kernels, a loop on the host seldom needs the device for its elements.
        let has_short_cut = match (routine, arguments) {
            (Routine::Fetch { to_write }, [Argument::Array(array)]) => {
                self.if_here(array.buffer, *to_write);
                true
            }
            (Routine::Copy, [Argument::Array(to), Argument::Scalar(value)])
                if to.axes.is_empty() =>
            {
                self.if_here(to.buffer, true);
                self.store(to.buffer, to.offset, *value, None);
                true
            }
            _ => false,
        };
        if has_short_cut {
            self.code().else_();
        }
        let call = RoutineCall::new(routine, arguments, results, site, &self.function.types);
        self.store_words(operands);
        self.serve(
            Service::Routine {
                call,
                may_pause: point.is_some(),
            },
            point,
        );
        if has_short_cut {
            self.unit().end();
        }
    }

    /// Pushes the parts of a new buffer in the frame, but for its length.
    fn in_frame_buffer(&mut self, bytes: usize) {
        let offset = self.room(bytes) as i32;
        self.code()
            .i32_const(0)
            .local_get(FRAME)
            .i32_const(offset)
            .i32_add();
    }

    pub fn allocate_local(&mut self, call: Call, sizes: &[Operand], buffer: Variable) {
        let (places, width) = (self.declare(&[buffer]), self.ty(buffer).element().bytes());
        if let Some(length) = self.local[&buffer] {
            self.in_frame_buffer(length * width);
            self.code().i64_const(length as i64);
            return places
                .iter()
                .rev()
                .for_each(|place| self.unit().pop(*place));
        }
        let values: Vec<Value> = sizes.iter().map(|size| self.scalar(*size)).collect();
        self.code().i64_const(1);
        for size in &values {
            self.push(*size).i64_mul();
        }
        let length = self.keep(ValType::I64);
        self.push(length);
        for size in &values {
            self.push(*size).i64_or();
        }
        self.code()
            .i64_const((LARGEST_VARYING / width) as i64)
            .i64_lt_u();
        self.unit().branch(None, Some(true));
        self.in_frame_buffer(LARGEST_VARYING);
        self.push(length);
        places
            .iter()
            .rev()
            .for_each(|place| self.unit().pop(*place));
        self.code().else_();
        self.routine(call, sizes, &[buffer], None);
        self.load_word(sizes.len(), buffer);
        self.fill(&places);
        self.unit().end();
    }

    pub fn retain(&mut self, buffer: Variable) {
        let (slot, count) = (self.scalar(buffer), at(offset_of!(Slot, count)));
        self.push_all(&[slot, slot])
            .i32_load(count)
            .i32_const(1)
            .i32_add()
            .i32_store(count);
    }

    pub fn release(&mut self, buffer: Variable) {
        let (slot, local) = (self.scalar(buffer), self.local.get(&buffer).copied());
        if matches!(local, Some(Some(_))) {
            return;
        }
        self.push(slot);
        self.unit().branch(None, Some(local.is_none()));
        self.code().local_get(CONTEXT);
        self.push(slot).call(Import::Release as u32).drop();
        self.unit().end();
    }
}
