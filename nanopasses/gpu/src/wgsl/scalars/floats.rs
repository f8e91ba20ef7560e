//! Operators on floats.
//!
//! Drivers assume that no value is a NaN or an infinity, and that addition associates. They turn `x - x` and
//! `x * 0` into 0, and `(a + b) - a` into `b`. Passing one operand through `opaque` hides the pattern.

use super::library::Library;
use arrc_values::{Operator, Operator::*, Scalar, ScalarType};

impl Library {
    /// `constants` are the values of those of the first two operands that are constant.
    pub(super) fn float(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        operands: [&str; 3],
        constants: [Option<Scalar>; 2],
    ) -> String {
        let [a, b, c] = operands;
        let [first, second] = constants.map(|constant| constant.and_then(Scalar::float));
        if ty == ScalarType::F16 && operator != NextAfter {
            let single = self.float(operator, ScalarType::F32, operands, constants);
            let is_exact = operator.result_type(ty) != ty
                || matches!(operator, Min | Max | Negate | Abs | CopySign);
            return if is_exact {
                single
            } else {
                self.call("f16_round", &[&single])
            };
        }
        let is_pair = self.is_pair(ty);
        let mut hiding = |hide_first: bool, symbol: char| match hide_first {
            true => format!(
                "({} {symbol} {b})",
                self.call(&format!("{ty}_opaque"), &[a])
            ),
            false => format!(
                "({a} {symbol} {})",
                self.call(&format!("{ty}_opaque"), &[b])
            ),
        };
        let has_zero = first == Some(0.0) || second == Some(0.0);
        match operator {
            NotEqual => format!("(!{})", self.float(Equal, ty, operands, constants)),
            Power if second == Some(2.0) => self.call(&format!("{ty}_square"), &[a]),
            _ if is_pair => self.call(&format!("{ty}_{operator}"), &operands[..operator.arity()]),
            Add if has_zero => hiding(first.is_some(), '+'),
            Add => format!("({a} + {b})"),
            Subtract => hiding(false, '-'),
            Multiply if has_zero => hiding(first.is_some(), '*'),
            Multiply => format!("({a} * {b})"),
            Divide if has_zero || a == b => hiding(first.is_some(), '/'),
            Divide => format!("({a} / {b})"),
            Negate => format!("(-{a})"),
            Equal if a == b => format!("(!{})", self.call(&format!("{ty}_is_nan"), &[a])),
            // A kernel without `f64` may end up on Metal, whose fast-math turns `!(a < b)` into `a >= b`.
            Equal | Less | LessEqual if !self.native_f64 => {
                self.call(&format!("f32_{operator}"), &[a, b])
            }
            Equal => format!("({a} == {b})"),
            Less => format!("({a} < {b})"),
            LessEqual => format!("({a} <= {b})"),
            Abs | Sqrt | Floor | Ceil => format!("{operator}({a})"),
            Round | Trunc if ty == ScalarType::F32 => format!("{operator}({a})"),
            Fma => format!("fma({a}, {b}, {c})"),
            _ => self.call(&format!("{ty}_{operator}"), &operands[..operator.arity()]),
        }
    }
}
