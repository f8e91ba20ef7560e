//! Operators on integers and `bool`.

use super::library::{Library, Operand};
use arrc_values::{Operator, Operator::*, Scalar, ScalarType, ScalarType::*};

impl Library {
    /// `second` is the value of `b`, if that is a constant.
    pub(super) fn integer(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        a: &str,
        b: &str,
        second: Option<Scalar>,
    ) -> String {
        let power_of_two = second
            .and_then(Scalar::integer)
            .filter(|&value| value > 0 && value.count_ones() == 1);
        let with = |library: &mut Self, operator, value: i128| {
            library.apply(
                operator,
                ty,
                &[
                    Operand::Name(a),
                    Operand::Constant(Scalar::from_bits(ty, value as u64)),
                ],
            )
        };
        match (operator, power_of_two) {
            (Divide, Some(power)) => with(self, ShiftRight, power.ilog2().into()),
            (Modulo, Some(power)) => with(self, And, power - 1),
            (And, _) => format!("({a} & {b})"),
            (Or, _) => format!("({a} | {b})"),
            _ if ty == Bool => match operator {
                Not => format!("(!{a})"),
                Equal => format!("({a} == {b})"),
                Less => format!("(!{a} & {b})"),
                LessEqual => format!("(!{a} | {b})"),
                _ => format!("({a} != {b})"),
            },
            (Xor, _) => format!("({a} ^ {b})"),
            (Not, _) => self.wrap(ty, format!("(~{a})")),
            (Abs, _) if ty.is_unsigned() => a.to_owned(),
            (Negate, _) => self.apply(
                Subtract,
                ty,
                &[Operand::Constant(Scalar::zero(ty)), Operand::Name(a)],
            ),
            (ShiftLeft | ShiftRight | ShiftRightLogical, _) => {
                let count = match second {
                    Some(count) => format!("{}u", count.bits() % u64::from(ty.bits())),
                    None => format!("({} & {}u)", self.resize(ty, U32, b), ty.bits() - 1),
                };
                self.shift(operator, ty, a, &count)
            }
            (PopCount | LeadingZeros | TrailingZeros, _) => {
                let bits = self.bits_of(ty, a);
                match (operator, ty.bits()) {
                    (_, 64) => format!("i32({})", self.call(&format!("pair_{operator}"), &[&bits])),
                    (PopCount, _) => format!("i32(countOneBits({bits}))"),
                    (LeadingZeros, width) => {
                        format!("i32(countLeadingZeros({bits}) - {}u)", 32 - width)
                    }
                    (_, width) => format!("i32(min(countTrailingZeros({bits}), {width}u))"),
                }
            }
            (MultiplyHigh, _) if ty.bytes() < 4 => format!("(({a} * {b}) >> {}u)", ty.bits()),
            (MultiplyHigh, _) if ty.bytes() == 8 => {
                let [a, b] = [a, b].map(|operand| self.bits_of(ty, operand));
                let high = self.on_pairs(operator, ty, &a, &b);
                self.with_bits(ty, &high)
            }
            _ if self.is_pair(ty) => self.on_pairs(operator, ty, a, b),
            (Equal, _) => format!("({a} == {b})"),
            (NotEqual, _) => format!("({a} != {b})"),
            (Less, _) => format!("({a} < {b})"),
            (LessEqual, _) => format!("({a} <= {b})"),
            (Min | Max, _) => format!("{operator}({a}, {b})"),
            (Add, _) => self.wrap(ty, format!("({a} + {b})")),
            (Subtract, _) => self.wrap(ty, format!("({a} - {b})")),
            (Multiply, _) => self.wrap(ty, format!("({a} * {b})")),
            _ => {
                let name = format!("{}_{}", self.type_name(ty), for_signedness(operator, ty));
                let result = self.call(&name, &[a, b][..operator.arity()]);
                self.wrap(ty, result)
            }
        }
    }

    fn on_pairs(&mut self, operator: Operator, ty: ScalarType, a: &str, b: &str) -> String {
        let name = match for_signedness(operator, ty) {
            Equal => return format!("all({a} == {b})"),
            NotEqual => return format!("any({a} != {b})"),
            operator @ (Add | Subtract | Multiply) => format!("pair_{operator}"),
            operator => format!(
                "pair_{}{operator}",
                if ty.is_signed() { "signed_" } else { "" }
            ),
        };
        self.call(&name, &[a, b][..operator.arity()])
    }

    fn shift(&mut self, operator: Operator, ty: ScalarType, value: &str, count: &str) -> String {
        match operator {
            ShiftLeft if self.is_pair(ty) => self.call("pair_shift_left", &[value, count]),
            ShiftRight if self.is_pair(ty) && ty.is_signed() => {
                self.call("pair_signed_shift_right", &[value, count])
            }
            _ if self.is_pair(ty) => self.call("pair_shift_right", &[value, count]),
            ShiftLeft => self.wrap(ty, format!("({value} << {count})")),
            ShiftRightLogical if ty == I64 => {
                format!("bitcast<i64>(bitcast<u64>({value}) >> {count})")
            }
            ShiftRightLogical if ty.is_signed() => {
                let bits = self.bits_of(ty, value);
                self.with_bits(ty, &format!("({bits} >> {count})"))
            }
            _ => format!("({value} >> {count})"),
        }
    }

    /// Brings a 32-bit result back into the range of a narrow type.
    pub(super) fn wrap(&self, ty: ScalarType, value: String) -> String {
        match ty {
            I8 | I16 => format!("extractBits({value}, 0u, {}u)", ty.bits()),
            U8 | U16 => format!("({value} & {:#x}u)", (1u32 << ty.bits()) - 1),
            _ => value,
        }
    }

    /// Converts between integer types.
    pub(super) fn resize(&mut self, from: ScalarType, to: ScalarType, value: &str) -> String {
        let cast = |ty: &str, from: &str| {
            if ty == from {
                value.to_owned()
            } else {
                format!("{ty}({value})")
            }
        };
        match (self.is_pair(from), self.is_pair(to)) {
            (true, true) => value.to_owned(),
            (true, false) => self.resize(U32, to, &format!("{value}.x")),
            (false, true) if from.is_signed() => self.call("pair_from_i32", &[value]),
            (false, true) => format!("vec2({value}, 0u)"),
            _ if from.is_signed() && to == U64 => {
                format!("bitcast<u64>({})", cast("i64", self.type_name(from)))
            }
            // naga extends by the signedness of the result, not that of the operand.
            _ if from.is_unsigned() && to == I64 => {
                format!("bitcast<i64>({})", cast("u64", self.type_name(from)))
            }
            _ => self.wrap(to, cast(self.type_name(to), self.type_name(from))),
        }
    }
}

/// Without negative numbers, the two kinds of division are one.
fn for_signedness(operator: Operator, ty: ScalarType) -> Operator {
    match operator {
        Divide if ty.is_unsigned() => Quotient,
        Modulo if ty.is_unsigned() => Remainder,
        other => other,
    }
}
