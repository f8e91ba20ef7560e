//! Integer division, which never traps, and by a constant is a multiplication.

use super::state::*;
use arrc_values::{Operator, ScalarType};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};

impl Emitter<'_, '_> {
    pub fn divide(&mut self, operator: Operator, ty: ScalarType, a: Value, b: Value) -> Value {
        let floors = ty.is_signed() && matches!(operator, Operator::Divide | Operator::Modulo);
        let wants_quotient = matches!(operator, Operator::Divide | Operator::Quotient);
        let quotient = match self.known(b).filter(|b| *b > 0).map(i64::unsigned_abs) {
            Some(power) if power.is_power_of_two() && (floors || !ty.is_signed()) => {
                match (wants_quotient, floors) {
                    (true, true) => self.code.ins().sshr_imm_u(a, i64::from(power.ilog2())),
                    (true, false) => self.code.ins().ushr_imm_u(a, i64::from(power.ilog2())),
                    (false, _) => return self.code.ins().band_imm_u(a, power as i64 - 1),
                }
            }
            Some(divisor) if ty.bytes() >= 4 && divisor > 1 && ty.is_signed() => {
                // Rounding down divides the complement of a negative number, and rounding towards 0 its size.
                let sign = self.code.ins().sshr_imm_u(a, i64::from(ty.bits() - 1));
                let flip = |this: &mut Self, value| {
                    let flipped = this.code.ins().bxor(value, sign);
                    if floors {
                        flipped
                    } else {
                        this.code.ins().isub(flipped, sign)
                    }
                };
                let size = flip(self, a);
                let quotient = self.by_reciprocal(size, divisor);
                flip(self, quotient)
            }
            Some(divisor) if ty.bytes() >= 4 && divisor > 1 => self.by_reciprocal(a, divisor),
            _ => return self.by_instruction(ty, [a, b], floors)[usize::from(!wants_quotient)],
        };
        let whole = self.code.ins().imul(quotient, b);
        if wants_quotient {
            quotient
        } else {
            self.code.ins().isub(a, whole)
        }
    }

    /// The unsigned quotient, by Granlund and Montgomery's method: the reciprocal is rounded up, and its top
    /// bit, which does not fit, is added separately.
    fn by_reciprocal(&mut self, a: Value, divisor: u64) -> Value {
        let (ty, digits) = (self.type_of(a), (divisor - 1).ilog2() + 1);
        let reciprocal =
            (((1u128 << digits) - u128::from(divisor)) << ty.bits()) / u128::from(divisor) + 1;
        let reciprocal = self.code.ins().iconst(ty, reciprocal as i64);
        let high = self.code.ins().umulhi(a, reciprocal);
        let gap = self.code.ins().isub(a, high);
        let half = self.code.ins().ushr_imm_u(gap, 1);
        let mean = self.code.ins().iadd(half, high);
        self.code.ins().ushr_imm_u(mean, i64::from(digits - 1))
    }

    /// The quotient and the rest. Positive operands are usual, and need no corrections.
    fn by_instruction(&mut self, ty: ScalarType, [a, b]: [Value; 2], floors: bool) -> [Value; 2] {
        let (own, odd, end) = (self.type_of(a), self.cold_block(), self.code.create_block());
        let results = [(); 2].map(|()| self.code.append_block_param(end, own));
        let (less, mut is_usual) = (self.code.ins().iadd_imm_s(b, -1), b);
        if ty.is_signed() {
            let either = self.code.ins().bor(a, b);
            let signs = self.code.ins().bor(either, less);
            is_usual = self
                .code
                .ins()
                .icmp_imm_s(IntCC::SignedGreaterThanOrEqual, signs, 0);
        }
        self.continue_if(is_usual, odd);
        let quotient = self.code.ins().udiv(a, b);
        let whole = self.code.ins().imul(quotient, b);
        let rest = self.code.ins().isub(a, whole);
        self.code.ins().jump(end, &arguments(&[quotient, rest]));

        // The processor would trap on 0, and on -1. With those the quotient is the product, and nothing remains.
        self.code.switch_to_block(odd);
        let (zero, one) = (
            self.code.ins().iconst(own, 0),
            self.code.ins().iconst(own, 1),
        );
        let (mut quotient, mut rest) = (zero, zero);
        if ty.is_signed() {
            let shifted = self.code.ins().iadd(b, one);
            let special = self
                .code
                .ins()
                .icmp(IntCC::UnsignedLessThanOrEqual, shifted, one);
            let divisor = self.code.ins().select(special, one, b);
            quotient = self.code.ins().sdiv(a, divisor);
            let whole = self.code.ins().imul(quotient, divisor);
            rest = self.code.ins().isub(a, whole);
            if floors {
                let signs = self.code.ins().bxor(rest, divisor);
                let signs = self.code.ins().select(rest, signs, zero);
                let too_high = self.code.ins().sshr_imm_u(signs, i64::from(own.bits() - 1));
                let step = self.code.ins().band(too_high, divisor);
                (quotient, rest) = (
                    self.code.ins().iadd(quotient, too_high),
                    self.code.ins().iadd(rest, step),
                );
            }
            let product = self.code.ins().imul(a, b);
            quotient = self.code.ins().select(special, product, quotient);
        }
        self.code.ins().jump(end, &arguments(&[quotient, rest]));
        self.code.switch_to_block(end);
        results
    }
}
