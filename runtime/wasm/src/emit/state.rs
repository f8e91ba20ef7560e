//! What every part of the emitter shares.

use super::pauses::Pauses;
use super::unit::*;
use crate::protocol::{Import, Service, Tables};
use arrc_machine::{Slot, local_buffers};
use arrc_plan::loops::{Function, Operand, Type, Variable};
use arrc_values::ScalarType;
use rustc_hash::FxHashMap;
use std::mem::offset_of;
use wasm_encoder::{InstructionSink, ValType};

/// What the host has beyond 128-bit vectors.
#[derive(Clone, Copy)]
pub struct Features {
    pub relaxed: bool,
    /// Whether a relaxed multiply-add is `Fma`.
    pub fuses: bool,
}

/// What is computed from a variable before a sweep, and not in it.
#[derive(Clone, Copy, PartialEq)]
pub enum Derived {
    Splat,
    /// The number of indices of a buffer at which this many lanes fit.
    Starts(u8),
}

/// What belongs to the function of the module that is being written.
#[derive(Default)]
pub struct Scope {
    pub unit: Unit,
    /// A scalar is one value, and a vector its registers. A buffer is its slot, which is 0 if it lies in the frame,
    /// its address and its length.
    pub held: FxHashMap<Variable, Vec<Value>>,
    pub derived: Vec<(Variable, Derived, Value)>,
    /// Whether it is the function of one loop.
    pub is_loop: bool,
    /// Where the sweep being written leaves to, and whether it has had its commit.
    pub leave: Option<Label>,
    pub is_committed: bool,
}

pub struct Emitter<'a> {
    pub function: &'a Function,
    pub pauses: &'a Pauses,
    pub features: Features,
    pub tables: &'a mut Tables,
    /// The functions of loops, which follow those of the plan.
    pub loops: &'a mut Vec<Body>,
    pub scope: Scope,
    outlasts: Vec<bool>,
    /// The buffers that live in the frame: always, with this length, or else if they turn out to be small.
    pub local: FxHashMap<Variable, Option<usize>>,
    pub frame_bytes: u32,
    /// The point that the function is on its way back to, or 0.
    pub resume: Value,
    /// How many points have been written.
    pub points: u32,
    pub in_task: bool,
}

/// Where the frame has the point that its function paused at.
pub const PAUSED_AT: Value = Value::Frame(0, ValType::I32);

/// The registers in which a vector meets others. A mask then has lanes of 32 bits.
pub fn register_count(element: ScalarType, lanes: u8) -> usize {
    usize::from(lanes) * element.bytes().max(4) / 16
}

impl<'a> Emitter<'a> {
    pub fn new(
        function: &'a Function,
        pauses: &'a Pauses,
        features: Features,
        tables: &'a mut Tables,
        loops: &'a mut Vec<Body>,
    ) -> Self {
        let mut scope = Scope::default();
        Self {
            resume: scope.unit.local(ValType::I32),
            local: if tables.defers {
                Default::default()
            } else {
                local_buffers(&function.body, &function.types)
            },
            outlasts: pauses.outlasting(function),
            function,
            pauses,
            features,
            tables,
            loops,
            scope,
            frame_bytes: 8,
            points: 0,
            in_task: false,
        }
    }

    pub fn unit(&mut self) -> &mut Unit {
        &mut self.scope.unit
    }

    pub fn code(&mut self) -> InstructionSink<'_> {
        self.scope.unit.code()
    }

    pub fn push(&mut self, value: Value) -> InstructionSink<'_> {
        self.scope.unit.push(value)
    }

    pub fn push_all(&mut self, values: &[Value]) -> InstructionSink<'_> {
        self.scope.unit.push_all(values)
    }

    pub fn keep(&mut self, ty: ValType) -> Value {
        self.scope.unit.keep(ty)
    }

    pub fn ty(&self, operand: impl Into<Operand>) -> Type {
        operand.into().ty(&self.function.types)
    }

    /// The offset of this many more bytes of the frame.
    pub fn room(&mut self, bytes: usize) -> u32 {
        let start = self.frame_bytes;
        self.frame_bytes += bytes.max(8).next_multiple_of(8) as u32;
        start
    }

    pub fn in_frame(&mut self, ty: ValType) -> Value {
        Value::Frame(self.room(if ty == ValType::V128 { 16 } else { 8 }), ty)
    }

    pub fn parts(&self, operand: impl Into<Operand>) -> Vec<Value> {
        match operand.into() {
            Operand::Constant(value) => vec![Value::Constant(value)],
            Operand::Variable(variable) => self.scope.held[&variable].clone(),
        }
    }

    /// A scalar, or a buffer's slot.
    pub fn scalar(&self, operand: impl Into<Operand>) -> Value {
        self.parts(operand)[0]
    }

    pub fn part_types(&self, variable: Variable) -> Vec<ValType> {
        match self.ty(variable) {
            Type::Scalar(element) => vec![machine_type(element)],
            Type::Buffer(_) => vec![ValType::I32, ValType::I32, ValType::I64],
            Type::Vector(element, lanes) => vec![ValType::V128; register_count(element, lanes)],
        }
    }

    /// Gives a variable places for parts of these types.
    fn place(&mut self, variable: Variable, types: &[ValType]) -> Vec<Value> {
        let outlasts = self.outlasts[variable.index()] && !self.scope.is_loop;
        let place = |ty: &ValType| {
            if outlasts {
                self.in_frame(*ty)
            } else {
                self.unit().local(*ty)
            }
        };
        let places: Vec<Value> = types.iter().map(place).collect();
        self.scope.held.insert(variable, places.clone());
        places
    }

    /// Gives variables their places, and lists those.
    pub fn declare(&mut self, variables: &[Variable]) -> Vec<Value> {
        let each = |variable: &Variable| self.place(*variable, &self.part_types(*variable));
        variables.iter().flat_map(each).collect()
    }

    /// Binds a variable to a copy of some values.
    pub fn bind(&mut self, variable: Variable, parts: &[Value]) {
        let places = self.place(
            variable,
            &parts.iter().map(|part| part.ty()).collect::<Vec<_>>(),
        );
        self.unit().assign(&places, parts);
    }

    /// Pops a scalar, or a buffer's slot.
    pub fn define(&mut self, variable: Variable) {
        let places = self.declare(&[variable]);
        self.fill(&places);
    }

    /// As [`Self::define`], for a variable that has its places.
    pub fn fill(&mut self, places: &[Value]) {
        self.unit().pop(places[0]);
        if let &[slot, data, length] = places {
            self.push(slot).i32_load(at(offset_of!(Slot, data)));
            self.unit().pop(data);
            self.push(slot).i64_load(at(offset_of!(Slot, length)));
            self.unit().pop(length);
        }
    }

    /// Nothing uses the variable any more.
    pub fn forget(&mut self, variable: Variable) {
        let parts = self.scope.held.remove(&variable).unwrap_or_default();
        self.unit().discard(&parts);
    }

    pub fn derived(&self, variable: Variable, what: Derived) -> Option<Value> {
        let mut all = self.scope.derived.iter();
        all.find(|own| (own.0, own.1) == (variable, what))
            .map(|own| own.2)
    }

    /// Extends the low bits of the `i32` on the stack as a narrow type says.
    pub fn wrap(&mut self, ty: ScalarType) {
        let mut code = self.code();
        match ty {
            ScalarType::I8 => code.i32_extend8_s(),
            ScalarType::I16 => code.i32_extend16_s(),
            ScalarType::U8 => code.i32_const(0xff).i32_and(),
            ScalarType::U16 | ScalarType::F16 => code.i32_const(0xffff).i32_and(),
            _ => return,
        };
    }

    /// Pushes a scalar's bits, extended with zeros.
    pub fn push_word(&mut self, value: Value, ty: ScalarType) {
        let mut code = self.push(value);
        match (value.ty(), ty) {
            (ValType::I64, _) => return,
            (ValType::F64, _) => code.i64_reinterpret_f64(),
            (ValType::F32, _) => code.i32_reinterpret_f32().i64_extend_i32_u(),
            (_, ScalarType::I8) => code.i32_const(0xff).i32_and().i64_extend_i32_u(),
            (_, ScalarType::I16) => code.i32_const(0xffff).i32_and().i64_extend_i32_u(),
            _ => code.i64_extend_i32_u(),
        };
    }

    /// Turns the word on the stack into a scalar.
    pub fn read_word(&mut self, ty: ScalarType) {
        let mut code = self.code();
        match machine_type(ty) {
            ValType::I64 => return,
            ValType::F64 => code.f64_reinterpret_i64(),
            ValType::F32 => code.i32_wrap_i64().f32_reinterpret_i32(),
            _ => code.i32_wrap_i64(),
        };
        self.wrap(ty);
    }

    /// The type by which a scalar or a buffer passes as a word.
    fn word_type(&self, operand: impl Into<Operand>) -> ScalarType {
        match self.ty(operand) {
            Type::Buffer(_) => ScalarType::U32,
            other => other.element(),
        }
    }

    pub fn store_words(&mut self, operands: &[Operand]) {
        self.tables.words = self.tables.words.max(operands.len());
        for (position, operand) in operands.iter().enumerate() {
            self.code().local_get(WORDS);
            self.push_word(self.scalar(*operand), self.word_type(*operand));
            self.code().i64_store(at(8 * position));
        }
    }

    /// Pushes the word at this position as the variable's value.
    pub fn load_word(&mut self, position: usize, variable: Variable) {
        self.tables.words = self.tables.words.max(position + 1);
        self.code().local_get(WORDS).i64_load(at(8 * position));
        self.read_word(self.word_type(variable));
    }

    /// Binds variables to the words from this position on.
    pub fn load_words(&mut self, first: usize, variables: &[Variable]) {
        for (variable, position) in variables.iter().zip(first..) {
            self.load_word(position, *variable);
            self.define(*variable);
        }
    }

    /// Pops a status, and returns it unless it says that all is well. A `point` is where to resume then.
    pub fn propagate(&mut self, point: Option<u32>) {
        let status = self.keep(ValType::I32);
        self.push(status);
        self.unit().branch(None, Some(false));
        if let Some(point) = point {
            self.code().i32_const(point as i32);
            self.unit().pop(PAUSED_AT);
        }
        self.push(status).return_();
        self.unit().end();
    }

    /// Calls the runtime, on what is in the words.
    pub fn serve(&mut self, service: Service, point: Option<u32>) {
        let number = self.tables.services.len() as i32;
        self.tables.services.push(service);
        self.code()
            .local_get(CONTEXT)
            .i32_const(number)
            .call(Import::Serve as u32);
        self.propagate(point);
    }

    /// Pops a condition, and unless it holds returns a status, with these operands in the words.
    pub fn require(&mut self, status: i32, operands: &[Operand]) {
        self.code().i32_eqz();
        self.unit().branch(None, Some(false));
        self.store_words(operands);
        self.code().i32_const(status).return_();
        self.unit().end();
    }
}
