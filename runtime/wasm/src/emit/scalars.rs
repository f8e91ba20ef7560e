//! The operators on scalars. Whatever has no short sequence of instructions calls its definition in `arrc_values`,
//! which the rest are tested against.

use super::instructions::{is_shift, on_scalars, spoils_high_bits, unsigned};
use super::state::*;
use super::unit::*;
use crate::protocol::Import;
use arrc_values::Operator::{self, *};
use arrc_values::{Scalar, ScalarType};
use wasm_encoder::ValType;

fn whole(ty: ScalarType, number: i64) -> Value {
    Value::Constant(Scalar::from_i64(ty, number))
}

impl Emitter<'_> {
    /// Pushes what an operator gives, at the type of its first operand.
    pub fn apply(&mut self, operator: Operator, ty: ScalarType, values: &[Value]) {
        let (a, b) = (values[0], values[values.len().min(2) - 1]);
        if let Some(instruction) = on_scalars(operator, ty) {
            self.push(a);
            if is_shift(operator) && ty.bytes() < 4 {
                self.wrap(if operator == ShiftRightLogical {
                    unsigned(ty)
                } else {
                    ScalarType::I32
                });
                self.push(b).i32_const(ty.bits() as i32 - 1).i32_and();
            } else {
                self.push_all(&values[1..]);
            }
            instruction(&mut self.code());
            if spoils_high_bits(operator) {
                self.wrap(ty);
            }
            return;
        }
        match operator {
            Select => _ = self.push_all(values).select(),
            Bitcast(to) => {
                self.push_word(a, ty);
                self.read_word(to);
            }
            _ if ty == ScalarType::F16 => self.by_definition(operator, ty, values),
            Convert(to) => self.convert(ty, to, a),
            _ if ty.is_float() => self.on_floats(operator, ty, values),
            Not if ty == ScalarType::Bool => _ = self.push(a).i32_eqz(),
            Not => self.apply(Xor, ty, &[a, whole(ty, -1)]),
            Negate => self.apply(Subtract, ty, &[whole(ty, 0), a]),
            Abs => {
                self.apply(Negate, ty, &[a]);
                self.push(a);
                self.apply(Less, ty, &[a, whole(ty, 0)]);
                self.code().select();
            }
            Min | Max => {
                self.push_all(&[a, b]);
                self.apply(Less, ty, &if operator == Min { [a, b] } else { [b, a] });
                self.code().select();
            }
            Divide | Modulo | Quotient | Remainder => self.divide(operator, ty, [a, b]),
            MultiplyHigh if ty.bytes() == 4 => {
                self.convert(ty, ScalarType::I64, a);
                self.convert(ty, ScalarType::I64, b);
                self.code()
                    .i64_mul()
                    .i64_const(32)
                    .i64_shr_u()
                    .i32_wrap_i64();
            }
            PopCount | LeadingZeros | TrailingZeros if ty.bytes() >= 4 => {
                let mut code = self.push(a);
                match (operator, ty.bytes()) {
                    (PopCount, 4) => code.i32_popcnt(),
                    (LeadingZeros, 4) => code.i32_clz(),
                    (_, 4) => code.i32_ctz(),
                    (PopCount, _) => code.i64_popcnt().i32_wrap_i64(),
                    (LeadingZeros, _) => code.i64_clz().i32_wrap_i64(),
                    _ => code.i64_ctz().i32_wrap_i64(),
                };
            }
            _ => self.by_definition(operator, ty, values),
        }
    }

    /// As [`Self::apply`], for an operator that gives its operands' type.
    fn applied(&mut self, operator: Operator, ty: ScalarType, values: &[Value]) -> Value {
        self.apply(operator, ty, values);
        self.keep(machine_type(ty))
    }

    fn by_definition(&mut self, operator: Operator, ty: ScalarType, values: &[Value]) {
        self.code()
            .i32_const((operator.resolve(ty) as *const ()).expose_provenance() as i32);
        for position in 0..3 {
            match values.get(position) {
                Some(value) => self.push_word(*value, operator.operand_type(ty, position)),
                None => _ = self.code().i64_const(0),
            }
        }
        self.code().call(Import::Apply as u32);
        self.read_word(operator.result_type(ty));
    }

    /// Pops a condition that nearly always holds. Where it does not, the operator's definition takes over.
    fn unless_odd(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Value],
        usual: impl FnOnce(&mut Self),
    ) {
        self.unit()
            .branch(Some(machine_type(operator.result_type(ty))), Some(true));
        usual(self);
        self.code().else_();
        self.by_definition(operator, ty, values);
        self.unit().end();
    }

    /// Pushes how a float's size compares with a bound.
    fn compare_size(&mut self, comparison: Operator, ty: ScalarType, value: Value, bound: f64) {
        let size = self.applied(Abs, ty, &[value]);
        self.apply(
            comparison,
            ty,
            &[size, Value::Constant(Scalar::from_f64(ty, bound))],
        );
    }

    fn on_floats(&mut self, operator: Operator, ty: ScalarType, values: &[Value]) {
        match operator {
            IsNan => self.apply(NotEqual, ty, &[values[0]; 2]),
            IsInf => self.compare_size(Equal, ty, values[0], f64::INFINITY),
            // Between floats, a scalar choice is a branch, which data would mispredict.
            Min | Max | ChainMultiply | Fma if operator != Fma || self.features.fuses => {
                let registers: Vec<Value> = values
                    .iter()
                    .map(|value| self.splat_value(*value, ty, ty.bytes()))
                    .collect();
                let register = self.on_register(operator, ty, &registers);
                self.extract(
                    register.expect("these have instructions for floats"),
                    0,
                    ty,
                    ty.bytes(),
                );
            }
            _ => self.by_definition(operator, ty, values),
        }
    }

    /// Division never traps: only a positive divisor reaches the instruction. Hosts multiply for a constant one.
    fn divide(&mut self, operator: Operator, ty: ScalarType, [a, b]: [Value; 2]) {
        let wide = if ty.bytes() == 8 {
            ScalarType::I64
        } else {
            ScalarType::I32
        };
        let floors = ty.is_signed() && matches!(operator, Divide | Modulo);
        let wants_quotient = matches!(operator, Divide | Quotient);
        let known = if let Value::Constant(divisor) = b {
            divisor.integer().filter(|own| *own > 0)
        } else {
            None
        };
        if let Some(power) =
            known.filter(|own| own.count_ones() == 1 && (floors || !ty.is_signed()))
        {
            return match wants_quotient {
                true => self.apply(ShiftRight, ty, &[a, whole(ty, power.ilog2().into())]),
                false => self.apply(And, ty, &[a, whole(ty, (power - 1) as i64)]),
            };
        }
        let positively = |this: &mut Self| {
            // Rounding down divides the complement of a negative number.
            let sign = floors.then(|| {
                this.applied(
                    ShiftRight,
                    wide,
                    &[a, whole(wide, i64::from(wide.bits() - 1))],
                )
            });
            let size = sign.map_or(a, |sign| this.applied(Xor, wide, &[a, sign]));
            let mut code = this.push_all(&[size, b]);
            match (ty.is_signed() && !floors, wide) {
                (true, ScalarType::I64) => code.i64_div_s(),
                (false, ScalarType::I64) => code.i64_div_u(),
                (true, _) => code.i32_div_s(),
                (false, _) => code.i32_div_u(),
            };
            let quotient = this.keep(machine_type(ty));
            let quotient = sign.map_or(quotient, |sign| this.applied(Xor, wide, &[quotient, sign]));
            if wants_quotient {
                this.push(quotient);
            } else {
                let product = this.applied(Multiply, wide, &[quotient, b]);
                this.apply(Subtract, wide, &[a, product]);
            }
        };
        if known.is_some() {
            return positively(self);
        }
        self.apply(Less, ty, &[whole(ty, 0), b]);
        self.unless_odd(operator, ty, &[a, b], positively);
    }

    fn convert(&mut self, from: ScalarType, to: ScalarType, value: Value) {
        use ValType::{F32, F64, I32, I64};
        match (from, to) {
            _ if from == to => {
                self.push(value);
                return;
            }
            (_, ScalarType::F16) => return self.by_definition(Convert(to), from, &[value]),
            (_, ScalarType::Bool) => {
                return self.apply(
                    NotEqual,
                    from,
                    &[value, Value::Constant(Scalar::zero(from))],
                );
            }
            _ if from.is_float() && to.is_integer() => return self.truncate(from, to, value),
            _ => {}
        }
        let mut code = self.push(value);
        match (machine_type(from), machine_type(to), from.is_signed()) {
            (F32, F64, _) => code.f64_promote_f32(),
            (F64, F32, _) => code.f32_demote_f64(),
            (I32, F32, true) => code.f32_convert_i32_s(),
            (I32, F32, false) => code.f32_convert_i32_u(),
            (I64, F32, true) => code.f32_convert_i64_s(),
            (I64, F32, false) => code.f32_convert_i64_u(),
            (I32, F64, true) => code.f64_convert_i32_s(),
            (I32, F64, false) => code.f64_convert_i32_u(),
            (I64, F64, true) => code.f64_convert_i64_s(),
            (I64, F64, false) => code.f64_convert_i64_u(),
            (I32, I64, true) => code.i64_extend_i32_s(),
            (I32, I64, false) => code.i64_extend_i32_u(),
            (I64, I32, _) => code.i32_wrap_i64(),
            _ => &mut code,
        };
        self.wrap(to);
    }

    /// A float that is not too large becomes an `i64`, whose low bits are any narrower integer.
    fn truncate(&mut self, from: ScalarType, to: ScalarType, value: Value) {
        self.compare_size(
            Less,
            from,
            value,
            if to == ScalarType::I32 { 2e9 } else { 9e18 },
        );
        self.unless_odd(Convert(to), from, &[value], |this| {
            let mut code = this.push(value);
            if from == ScalarType::F32 {
                code.i64_trunc_sat_f32_s()
            } else {
                code.i64_trunc_sat_f64_s()
            };
            this.read_word(to);
        });
    }
}
