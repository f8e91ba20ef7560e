//! Writes a kernel one step at a time, folding constants as it goes.

use super::tree::*;
use arrc_ir::{Operator, ScalarType};

#[derive(Default)]
pub struct Writer {
    /// Its body is the list of steps being written.
    pub kernel: Kernel,
    suspended: Vec<Vec<Step>>,
    /// Steps for the very start of the kernel, whose variables are in scope everywhere.
    prologue: Vec<Step>,
}

impl Writer {
    /// A writer that goes on with a kernel.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            ..Self::default()
        }
    }

    pub fn finish(mut self) -> Kernel {
        self.kernel.body.splice(..0, self.prologue);
        self.kernel
    }

    pub fn push(&mut self, step: Step) {
        self.kernel.body.push(step);
    }

    /// Starts a nested list of steps, which [`Self::leave`] ends.
    pub fn enter(&mut self) {
        self.suspended.push(std::mem::take(&mut self.kernel.body));
    }

    pub fn leave(&mut self) -> Vec<Step> {
        std::mem::replace(
            &mut self.kernel.body,
            self.suspended
                .pop()
                .expect("every `leave` follows an `enter`"),
        )
    }

    pub fn variable(&mut self, ty: ScalarType) -> Variable {
        self.kernel.variables.push(ty);
        Variable(self.kernel.variables.len() as u32 - 1)
    }

    pub fn cell(&mut self, ty: ScalarType) -> Cell {
        self.kernel.cells.push(ty);
        Cell(self.kernel.cells.len() as u32 - 1)
    }

    pub fn cell_with(&mut self, value: Value) -> Cell {
        let cell = self.cell(self.kernel.type_of(value));
        self.set(cell, value);
        cell
    }

    pub fn memory(&mut self, element: ScalarType, space: Space) -> MemoryId {
        self.kernel.memories.push(Memory { element, space });
        MemoryId(self.kernel.memories.len() as u32 - 1)
    }

    pub fn define(&mut self, ty: ScalarType, source: Source) -> Value {
        let variable = self.variable(ty);
        self.push(Step::Define(variable, source));
        variable.into()
    }

    /// Writes steps at the start of the kernel, where they may use only what was also written there.
    pub fn at_start<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.enter();
        let written = write(self);
        let steps = self.leave();
        self.prologue.extend(steps);
        written
    }

    pub fn define_at_start(&mut self, ty: ScalarType, source: Source) -> Value {
        self.at_start(|writer| writer.define(ty, source))
    }

    pub fn get(&mut self, cell: Cell) -> Value {
        self.define(self.kernel.cells[cell.0 as usize], Source::Get(cell))
    }

    pub fn set(&mut self, cell: Cell, value: impl Into<Value>) {
        self.push(Step::Set(cell, value.into()));
    }

    /// Declares that the value lies from 0 up to and including `most`.
    pub fn natural(&mut self, value: Value, most: i64) -> Value {
        if let Value::Variable(variable) = value {
            self.kernel.natural.push((variable, most));
        }
        value
    }

    /// Declares that the value is an index into something of this size.
    pub fn below(&mut self, index: Value, size: Value) -> Value {
        self.natural(
            index,
            size.integer()
                .map_or(i32::MAX.into(), |size| size as i64)
                .max(1)
                - 1,
        )
    }

    pub fn branch(&mut self, condition: Value, then: Vec<Step>, otherwise: Vec<Step>) {
        match condition.integer() {
            Some(taken) => self
                .kernel
                .body
                .extend(if taken == 1 { then } else { otherwise }),
            None => self.push(Step::If {
                condition,
                then,
                otherwise,
            }),
        }
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Value]) -> Value {
        let ty = self.kernel.type_of(operands[0]);
        arrc_ir::identity(
            operator,
            ty,
            operands,
            Value::constant,
            arrc_ir::Slopes::Ignored,
        )
        .unwrap_or_else(|| {
            self.define(
                operator.result_type(ty),
                Source::Apply(operator, operands.to_vec()),
            )
        })
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: impl Into<Value>,
        right: impl Into<Value>,
    ) -> Value {
        self.apply(operator, &[left.into(), right.into()])
    }

    pub fn convert(&mut self, to: ScalarType, value: Value) -> Value {
        self.apply(Operator::Convert(to), &[value])
    }

    pub fn select(
        &mut self,
        condition: Value,
        then: impl Into<Value>,
        otherwise: impl Into<Value>,
    ) -> Value {
        self.apply(
            Operator::Select,
            &[then.into(), otherwise.into(), condition],
        )
    }

    /// `base + count * stride`.
    pub fn advance(
        &mut self,
        base: impl Into<Value>,
        count: impl Into<Value>,
        stride: impl Into<Value>,
    ) -> Value {
        let distance = self.binary(Operator::Multiply, count, stride);
        self.binary(Operator::Add, base, distance)
    }

    /// The quotient and remainder of two `u32`s.
    pub fn divide(&mut self, dividend: Value, divisor: impl Into<Value> + Copy) -> (Value, Value) {
        let quotient = self.binary(Operator::Quotient, dividend, divisor);
        let whole = self.binary(Operator::Multiply, quotient, divisor);
        (quotient, self.binary(Operator::Subtract, dividend, whole))
    }
}
