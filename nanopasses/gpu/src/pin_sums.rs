//! Keeps a driver from regrouping a chain of float additions, which WGSL allows. Mesa turns `(x - y) + 1e-30` into
//! `(x + 1e-30) - y`, and so loses the very term that was to keep the result from zero.
//!
//! ```text
//! let a = x - y             let a = x - y
//! let b = a + tiny    =>    let b = from_bits(to_bits(a) ^ zero) + tiny
//! ```
//!
//! A chain in which no term can be negative is left alone, since regrouping that changes only its last digit.

use crate::{imperative::*, tuning::Tuning};
use arrc_ir::{Operator::*, Pass, PassError, Scalar, ScalarType};
use rustc_hash::FxHashSet;

pub struct PinSums(pub Tuning);

impl Pass for PinSums {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "pin-sums";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for kernel in &mut program.kernels {
            let body = std::mem::take(&mut kernel.body);
            let (code, native_f64) = (
                Writer::new(std::mem::take(kernel)),
                self.0.hardware.native_f64,
            );
            let mut pinner = Pinner {
                code,
                native_f64,
                sums: FxHashSet::default(),
                positive: FxHashSet::default(),
            };
            pinner.steps(body);
            *kernel = pinner.code.finish();
        }
        Ok(program)
    }
}

struct Pinner {
    code: Writer,
    native_f64: bool,
    sums: FxHashSet<Value>,
    /// The variables that are never below zero.
    positive: FxHashSet<Value>,
}

impl Pinner {
    fn steps(&mut self, steps: Vec<Step>) {
        for mut step in steps {
            for list in step.lists_mut() {
                self.code.enter();
                self.steps(std::mem::take(list));
                *list = self.code.leave();
            }
            if let Step::Define(variable, Source::Apply(operator, operands)) = &mut step
                && let Some(bits) = self.bits_of((*variable).into())
            {
                let are_positive = operands.iter().all(|&operand| self.is_positive(operand));
                let (is_sum, is_positive) = match operator {
                    Add => (true, are_positive),
                    Subtract => (true, false),
                    Negate => (self.sums.contains(&operands[0]), false),
                    Multiply => (false, are_positive || operands[0] == operands[1]),
                    _ => (false, matches!(operator, Abs | Exp)),
                };
                // The emitter hides the second operand of every subtraction.
                let exposed = match operator {
                    Add if !are_positive => 2,
                    Subtract => 1,
                    _ => 0,
                };
                operands[..exposed]
                    .iter_mut()
                    .for_each(|operand| *operand = self.pinned(*operand, bits));
                self.sums.extend(is_sum.then_some(Value::from(*variable)));
                self.positive
                    .extend(is_positive.then_some(Value::from(*variable)));
            }
            self.code.push(step);
        }
    }

    /// The type of a float's bits, if the driver does its arithmetic.
    fn bits_of(&self, value: Value) -> Option<ScalarType> {
        match self.code.kernel.type_of(value) {
            ScalarType::F32 => Some(ScalarType::U32),
            ScalarType::F64 if self.native_f64 => Some(ScalarType::U64),
            _ => None,
        }
    }

    fn is_positive(&self, value: Value) -> bool {
        self.positive.contains(&value)
            || value
                .constant()
                .and_then(Scalar::float)
                .is_some_and(|value| value >= 0.0)
    }

    fn pinned(&mut self, value: Value, bits: ScalarType) -> Value {
        if !self.sums.contains(&value) {
            return value;
        }
        let code = &mut self.code;
        let zero = code.define(ScalarType::U32, Source::Zero);
        let (word, zero) = (
            code.apply(Bitcast(bits), &[value]),
            code.convert(bits, zero),
        );
        let hidden = code.binary(Xor, word, zero);
        code.apply(Bitcast(code.kernel.type_of(value)), &[hidden])
    }
}
