//! Operators on one 128-bit register. In it, an integer of 8 or 16 bits takes a lane of 32, extended as its type says,
//! and a `bool` is a mask of 32 or 64 bits.

use super::instructions::{is_shift, on_registers, spoils_high_bits, unsigned};
use super::state::*;
use super::unit::*;
use arrc_values::Operator::{self, *};
use arrc_values::{Scalar, ScalarType};
use wasm_encoder::ValType::{self, V128};

impl Emitter<'_> {
    /// A register with these lanes, of this many bytes each, repeated until it is full.
    pub fn constants(&mut self, lanes: &[Scalar], bytes: usize) -> Value {
        let bits = |value: &Scalar| match value.integer() {
            Some(truth) if value.ty() == ScalarType::Bool => -truth as u64,
            Some(number) => number as u64,
            None => value.bits(),
        };
        let mut all = lanes
            .iter()
            .cycle()
            .flat_map(|lane| bits(lane).to_le_bytes().into_iter().take(bytes.max(4)));
        self.unit().vector_constant(i128::from_le_bytes(
            [(); 16].map(|()| all.next().unwrap_or(0)),
        ))
    }

    fn repeated(&mut self, ty: ScalarType, number: f64) -> Value {
        self.constants(&[Scalar::from_f64(ty, number)], ty.bytes())
    }

    /// Pushes a scalar as a lane of this many bytes.
    pub fn push_lane(&mut self, value: Value, element: ScalarType, bytes: usize) {
        if element != ScalarType::Bool {
            self.push(value);
            return;
        }
        self.code().i32_const(0);
        self.push(value).i32_sub();
        if bytes == 8 {
            self.code().i64_extend_i32_s();
        }
    }

    pub fn splat_value(&mut self, value: Value, element: ScalarType, bytes: usize) -> Value {
        if let Value::Constant(constant) = value {
            return self.constants(&[constant], bytes);
        }
        self.push_lane(value, element, bytes);
        let mut code = self.code();
        match (element, bytes) {
            (ScalarType::F32, _) => code.f32x4_splat(),
            (ScalarType::F64, _) => code.f64x2_splat(),
            (_, 8) => code.i64x2_splat(),
            _ => code.i32x4_splat(),
        };
        self.keep(V128)
    }

    /// Pushes one lane, of this many bytes.
    pub fn extract(&mut self, register: Value, lane: u8, element: ScalarType, bytes: usize) {
        let mut code = self.push(register);
        match (element, machine_type(element)) {
            (ScalarType::Bool, _) => code
                .i32x4_extract_lane(lane * (bytes / 4) as u8)
                .i32_const(1)
                .i32_and(),
            (_, ValType::F32) => code.f32x4_extract_lane(lane),
            (_, ValType::F64) => code.f64x2_extract_lane(lane),
            (_, ValType::I64) => code.i64x2_extract_lane(lane),
            _ => code.i32x4_extract_lane(lane),
        };
    }

    /// Picks four of the eight 32-bit words of two registers.
    pub fn shuffle(&mut self, pair: [Value; 2], words: [u8; 4]) -> Value {
        self.push_all(&pair)
            .i8x16_shuffle(std::array::from_fn(|byte| {
                4 * words[byte / 4] + byte as u8 % 4
            }));
        self.keep(V128)
    }

    /// Extends the low bits of each lane on the stack again.
    pub fn wrap_lanes(&mut self, ty: ScalarType) {
        let spare = 32 - ty.bits() as i32;
        match ty {
            ScalarType::I8 | ScalarType::I16 => {
                _ = self
                    .code()
                    .i32_const(spare)
                    .i32x4_shl()
                    .i32_const(spare)
                    .i32x4_shr_s()
            }
            ScalarType::U8 | ScalarType::U16 => {
                let mask = self.constants(&[Scalar::from_i64(ty, -1)], 4);
                self.push(mask).v128_and();
            }
            _ => {}
        }
    }

    /// The mask of the lanes whose size compares with infinity in this way.
    pub fn against_infinity(
        &mut self,
        comparison: Operator,
        ty: ScalarType,
        register: Value,
    ) -> Option<Value> {
        let pair = [
            self.on_register(Abs, ty, &[register])?,
            self.repeated(ty, f64::INFINITY),
        ];
        self.on_register(comparison, ty, &pair)
    }

    /// Applies an operator to one register of each operand, if there are instructions for that. A shift's count is a scalar.
    pub fn on_register(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Value],
    ) -> Option<Value> {
        let (a, b, is_single) = (
            values[0],
            values[values.len().min(2) - 1],
            ty == ScalarType::F32,
        );
        if let Some(instruction) = on_registers(operator, ty) {
            self.push(a);
            if is_shift(operator) {
                self.wrap_lanes(if operator == ShiftRightLogical {
                    unsigned(ty)
                } else {
                    ScalarType::I32
                });
                let mut code = self.push(b);
                if ty.bytes() == 8 {
                    code.i32_wrap_i64()
                } else {
                    code.i32_const(ty.bits() as i32 - 1).i32_and()
                };
            } else {
                self.push_all(&values[1..]);
            }
            instruction(&mut self.code());
            if spoils_high_bits(operator) {
                self.wrap_lanes(operator.result_type(ty));
            }
            return Some(self.keep(V128));
        }
        match operator {
            // With a mask, whose lanes are all ones or all zeros, the relaxed instruction has only one meaning.
            Select if self.features.relaxed => _ = self.push_all(values).i32x4_relaxed_laneselect(),
            Select => _ = self.push_all(values).v128_bitselect(),
            Fma if self.features.fuses && is_single => {
                _ = self.push_all(values).f32x4_relaxed_madd()
            }
            Fma if self.features.fuses => _ = self.push_all(values).f64x2_relaxed_madd(),
            Fma if is_single => return self.fuse_in_doubles(values),
            IsNan => return self.on_register(NotEqual, ty, &[a, a]),
            IsInf => return self.against_infinity(Equal, ty, a),
            CopySign => {
                let sign = self.repeated(ty, -0.0);
                self.push_all(&[b, a, sign]).v128_bitselect();
            }
            ChainMultiply => {
                let zero = self.repeated(ty, 0.0);
                let [left, right] =
                    [a, b].map(|factor| self.on_register(NotEqual, ty, &[factor, zero]));
                let product = self.on_register(Multiply, ty, values)?;
                self.push_all(&[left?, right?, product])
                    .v128_and()
                    .v128_and();
            }
            Min | Max if ty.is_float() => {
                let mut code = self.push_all(values);
                match (operator, is_single) {
                    (Min, true) => code.f32x4_pmin(),
                    (Min, false) => code.f64x2_pmin(),
                    (_, true) => code.f32x4_pmax(),
                    (_, false) => code.f64x2_pmax(),
                };
                let (best, missing) = (self.keep(V128), self.on_register(IsNan, ty, &[a])?);
                return self.on_register(Select, ty, &[b, best, missing]);
            }
            Min | Max => {
                let is_first =
                    self.on_register(Less, ty, &if operator == Min { [a, b] } else { [b, a] })?;
                return self.on_register(Select, ty, &[a, b, is_first]);
            }
            // Only `u64` gets here. With the top bits flipped, its order is that of `i64`.
            Less | LessEqual => {
                let top = self.constants(&[i64::MIN.into()], 8);
                let [a, b] = [a, b].map(|own| self.on_register(Xor, ty, &[own, top]));
                return self.on_register(operator, ScalarType::I64, &[a?, b?]);
            }
            _ => return None,
        }
        Some(self.keep(V128))
    }

    /// A multiply-add of `f32`s. As `f64`s the product is exact. The sum is rounded to odd, so that rounding it again
    /// gives what rounding once would.
    fn fuse_in_doubles(&mut self, values: &[Value]) -> Option<Value> {
        use ScalarType::{F32, F64, I64};
        let [zero, one, top] = [0.into(), 1.into(), 63.into()];
        let (zero, one, top) = (
            self.constants(&[zero], 8),
            self.constants(&[one], 8),
            Value::Constant(top),
        );
        let wide = self.convert_registers([F32, F64], values.to_vec(), 4)?;
        let mut halves = Vec::new();
        for half in 0..2 {
            let mut apply = |operator, ty, a, b| self.on_register(operator, ty, &[a, b]);
            let (product, addend) = (
                apply(Multiply, F64, wide[half], wide[2 + half])?,
                wide[4 + half],
            );
            let sum = apply(Add, F64, product, addend)?;
            let added = apply(Subtract, F64, sum, product)?;
            let kept = apply(Subtract, F64, sum, added)?;
            let lost = [
                apply(Subtract, F64, product, kept)?,
                apply(Subtract, F64, addend, added)?,
            ];
            let error = apply(Add, F64, lost[0], lost[1])?;
            let signs = [
                apply(Less, F64, error, zero)?,
                apply(Less, F64, zero, error)?,
            ];
            let inexact = apply(Or, I64, signs[0], signs[1])?;
            let opposed = apply(Xor, I64, error, sum)?;
            let opposed = apply(ShiftRight, I64, opposed, top)?;
            let step = apply(And, I64, opposed, inexact)?;
            let (truncated, odd) = (apply(Add, I64, sum, step)?, apply(And, I64, inexact, one)?);
            halves.push(apply(Or, I64, truncated, odd)?);
        }
        self.convert_registers([F64, F32], halves, 8)?.pop()
    }

    pub fn load_register(&mut self, element: ScalarType, address: Value, offset: usize) -> Value {
        let (mut code, place) = (self.push(address), at(offset));
        match element {
            ScalarType::I8 => code
                .v128_load32_zero(place)
                .i16x8_extend_low_i8x16_s()
                .i32x4_extend_low_i16x8_s(),
            ScalarType::U8 => code
                .v128_load32_zero(place)
                .i16x8_extend_low_i8x16_u()
                .i32x4_extend_low_i16x8_u(),
            ScalarType::Bool => {
                code.v128_load32_zero(place)
                    .i16x8_extend_low_i8x16_u()
                    .i32x4_extend_low_i16x8_u();
                code.v128_const(0).i32x4_ne()
            }
            ScalarType::I16 => code.v128_load16x4_s(place),
            ScalarType::U16 => code.v128_load16x4_u(place),
            _ => code.v128_load(place),
        };
        self.keep(V128)
    }

    pub fn store_register(
        &mut self,
        element: ScalarType,
        mut register: Value,
        address: Value,
        offset: usize,
    ) {
        let (width, place) = (element.bytes() as u8, at(offset));
        if width >= 4 {
            self.push_all(&[address, register]).v128_store(place);
            return;
        }
        if element == ScalarType::Bool {
            self.push(register).i32x4_neg();
            register = self.keep(V128);
        }
        let mut code = self.push_all(&[address, register, register]);
        code.i8x16_shuffle(std::array::from_fn(|byte| {
            (byte as u8 / width * 4 + byte as u8 % width) % 16
        }));
        if width == 1 {
            code.v128_store32_lane(place, 0)
        } else {
            code.v128_store64_lane(place, 0)
        };
    }
}
