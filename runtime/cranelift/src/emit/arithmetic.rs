//! The operators. Whatever has no short sequence of instructions calls its definition in `arrc_values`,
//! which the rest are tested against.

use super::state::*;
use crate::support;
use arrc_values::{Operator, Scalar, ScalarType};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, Value, types::*};

impl Emitter<'_, '_> {
    /// Applies an operator to scalars, at the type of the first.
    pub fn apply(&mut self, operator: Operator, ty: ScalarType, values: &[Value]) -> Value {
        let direct = self
            .on_any(operator, ty, values)
            .or_else(|| self.on_scalars(operator, ty, values));
        direct.unwrap_or_else(|| self.by_definition(operator, ty, values))
    }

    fn by_definition(&mut self, operator: Operator, ty: ScalarType, values: &[Value]) -> Value {
        let function = match (operator, ty) {
            (Operator::Power, ScalarType::F64) => support::power,
            _ => operator.resolve(ty),
        };
        let mut words = vec![self.word((function as *const ()).expose_provenance() as i64)];
        words.extend(values.iter().map(|value| self.bits(*value)));
        let (bits, result) = (
            self.call_support(support::apply as _, &words),
            machine_type(operator.result_type(ty)),
        );
        let bits = self.resize(result.as_int(), bits, false);
        self.reinterpret(result, bits)
    }

    /// A number of the same type as `model`, in every lane if that has several.
    fn like(&mut self, model: Value, ty: ScalarType, number: f64) -> Value {
        let (value, own) = (Scalar::from_f64(ty, number), self.type_of(model));
        if own.is_vector() {
            self.repeated(own, value)
        } else {
            self.constant(value)
        }
    }

    fn choose(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        if !self.type_of(then).is_vector() {
            return self.code.ins().select(condition, then, otherwise);
        }
        let mask = self.reinterpret(self.type_of(then), condition);
        self.code.ins().bitselect(mask, then, otherwise)
    }

    /// Whether a float's size compares with infinity in this way.
    pub fn against_infinity(&mut self, comparison: FloatCC, ty: ScalarType, value: Value) -> Value {
        let (size, infinity) = (
            self.code.ins().fabs(value),
            self.like(value, ty, f64::INFINITY),
        );
        self.code.ins().fcmp(comparison, size, infinity)
    }

    /// The operators that are written alike for a scalar and for one register of a vector.
    pub fn on_any(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Value],
    ) -> Option<Value> {
        let (a, b, c) = (
            values[0],
            values[values.len().min(2) - 1],
            values[values.len() - 1],
        );
        match (operator, ty) {
            (Operator::Select, _) => Some(self.choose(c, a, b)),
            (Operator::Bitcast(to), _) => {
                let lanes = self.type_of(a).lane_count();
                Some(self.reinterpret(machine_type(to).by(lanes)?, a))
            }
            (_, ScalarType::F16) => None,
            (_, ScalarType::F32 | ScalarType::F64) => self.on_floats(operator, ty, [a, b, c]),
            _ => self.on_integers(operator, ty, a, b),
        }
    }

    fn on_floats(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        [a, b, c]: [Value; 3],
    ) -> Option<Value> {
        use Operator::*;
        let rounds = self.processor.has_round();
        Some(match operator {
            Add => self.code.ins().fadd(a, b),
            Subtract => self.code.ins().fsub(a, b),
            Multiply => self.code.ins().fmul(a, b),
            Divide => self.code.ins().fdiv(a, b),
            Negate => self.code.ins().fneg(a),
            Abs => self.code.ins().fabs(a),
            Sqrt => self.code.ins().sqrt(a),
            Ceil if rounds => self.code.ins().ceil(a),
            Floor if rounds => self.code.ins().floor(a),
            Trunc if rounds => self.code.ins().trunc(a),
            Round if rounds => self.code.ins().nearest(a),
            Fma if self.processor.has_native_fma() => self.code.ins().fma(a, b, c),
            Equal => self.code.ins().fcmp(FloatCC::Equal, a, b),
            NotEqual => self.code.ins().fcmp(FloatCC::NotEqual, a, b),
            Less => self.code.ins().fcmp(FloatCC::LessThan, a, b),
            LessEqual => self.code.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            IsNan => self.code.ins().fcmp(FloatCC::Unordered, a, a),
            IsInf => self.against_infinity(FloatCC::Equal, ty, a),
            CopySign => {
                let (sign, size) = (self.like(a, ty, -0.0), self.code.ins().fabs(a));
                let sign = self.code.ins().band(sign, b);
                self.code.ins().bor(size, sign)
            }
            Min | Max | ChainMultiply if !self.type_of(a).is_vector() => {
                // Between floats, a scalar choice is a branch, which data would mispredict.
                let register = register_type(ty);
                let [a, b] = [a, b].map(|value| self.code.ins().scalar_to_vector(register, value));
                let result = self.on_floats(operator, ty, [a, b, b])?;
                self.code.ins().extractlane(result, 0)
            }
            Min | Max => {
                let (low, high) = if operator == Min { (b, a) } else { (a, b) };
                let better = self.code.ins().fcmp(FloatCC::LessThan, low, high);
                let (best, missing) = (
                    self.choose(better, b, a),
                    self.code.ins().fcmp(FloatCC::Unordered, a, a),
                );
                self.choose(missing, b, best)
            }
            ChainMultiply => {
                let (zero, product) = (self.like(a, ty, 0.0), self.code.ins().fmul(a, b));
                let [a, b] =
                    [a, b].map(|factor| self.code.ins().fcmp(FloatCC::NotEqual, factor, zero));
                let both = self.code.ins().band(a, b);
                let both = self.reinterpret(self.type_of(product), both);
                self.code.ins().band(product, both)
            }
            _ => return None,
        })
    }

    fn on_integers(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        use Operator::*;
        let (signed, own) = (ty.is_signed(), self.type_of(a));
        let order = |comparison: IntCC| {
            if signed {
                comparison
            } else {
                comparison.unsigned()
            }
        };
        Some(match operator {
            Add => self.code.ins().iadd(a, b),
            Subtract => self.code.ins().isub(a, b),
            Multiply => self.code.ins().imul(a, b),
            Negate => self.code.ins().ineg(a),
            Abs if signed => self.code.ins().iabs(a),
            Abs => a,
            Min if signed => self.code.ins().smin(a, b),
            Min => self.code.ins().umin(a, b),
            Max if signed => self.code.ins().smax(a, b),
            Max => self.code.ins().umax(a, b),
            And => self.code.ins().band(a, b),
            Or => self.code.ins().bor(a, b),
            Xor => self.code.ins().bxor(a, b),
            Not if ty == ScalarType::Bool && !own.is_vector() => {
                self.code.ins().icmp_imm_u(IntCC::Equal, a, 0)
            }
            Not => self.code.ins().bnot(a),
            ShiftLeft => self.code.ins().ishl(a, b),
            ShiftRight if signed => self.code.ins().sshr(a, b),
            ShiftRight | ShiftRightLogical => self.code.ins().ushr(a, b),
            Equal => self.code.ins().icmp(IntCC::Equal, a, b),
            NotEqual => self.code.ins().icmp(IntCC::NotEqual, a, b),
            Less => self.code.ins().icmp(order(IntCC::SignedLessThan), a, b),
            LessEqual => self
                .code
                .ins()
                .icmp(order(IntCC::SignedLessThanOrEqual), a, b),
            _ => return None,
        })
    }

    fn on_scalars(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Value],
    ) -> Option<Value> {
        use Operator::*;
        let (a, b) = (values[0], values[values.len() - 1]);
        let count = match operator {
            _ if ty == ScalarType::F16 => return None,
            Convert(to) => return self.convert(ty, to, a),
            _ if ty.is_float() => return None,
            Divide | Modulo | Quotient | Remainder => return Some(self.divide(operator, ty, a, b)),
            MultiplyHigh if ty == ScalarType::I64 => return Some(self.code.ins().smulhi(a, b)),
            MultiplyHigh if ty == ScalarType::U64 => return Some(self.code.ins().umulhi(a, b)),
            PopCount => self.code.ins().popcnt(a),
            LeadingZeros => self.code.ins().clz(a),
            TrailingZeros => self.code.ins().ctz(a),
            _ => return None,
        };
        Some(self.resize(I32, count, false))
    }

    fn convert(&mut self, from: ScalarType, to: ScalarType, value: Value) -> Option<Value> {
        use ScalarType as Ty;
        let own = machine_type(to);
        Some(match (from, to) {
            _ if from == to => value,
            (_, Ty::F16) => return None,
            (_, Ty::Bool) => {
                let zero = self.constant(Scalar::zero(from));
                self.on_any(Operator::NotEqual, from, &[value, zero])?
            }
            (Ty::F32, Ty::F64) => self.code.ins().fpromote(own, value),
            (Ty::F64, Ty::F32) => self.code.ins().fdemote(own, value),
            (Ty::F32 | Ty::F64, Ty::I32 | Ty::I64) => {
                let (finite, zero) = (
                    self.against_infinity(FloatCC::LessThan, from, value),
                    self.code.ins().iconst(own, 0),
                );
                let saturated = self.code.ins().fcvt_to_sint_sat(own, value);
                self.code.ins().select(finite, saturated, zero)
            }
            (Ty::F32 | Ty::F64, _) => return None,
            (Ty::U64, Ty::F32 | Ty::F64) => self.code.ins().fcvt_from_uint(own, value),
            (_, Ty::F32 | Ty::F64) => {
                let wide = self.resize(I64, value, from.is_signed());
                self.code.ins().fcvt_from_sint(own, wide)
            }
            _ => self.resize(own, value, from.is_signed()),
        })
    }
}
