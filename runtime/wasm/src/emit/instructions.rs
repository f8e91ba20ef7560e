//! The operators that are one instruction.

use super::unit::machine_type;
use arrc_values::{Operator, ScalarType};
use wasm_encoder::{InstructionSink, ValType};

pub type Instruction = fn(&mut InstructionSink);

/// Each row has an operator, whether its type is signed, and its instructions for `i32`, `i64`, `f32` and `f64`.
macro_rules! table {
    ($operator:expr, $ty:expr; $($own:pat, $signed:pat => $($name:ident)*;)*) => {{
        use Operator::*;
        let row: [Option<Instruction>; 4] = match ($operator, $ty.is_signed()) {
            $(($own, $signed) => [$(entry!($name)),*],)*
            _ => return None,
        };
        match machine_type($ty) {
            _ if $ty == ScalarType::F16 => None,
            ValType::I32 => row[0],
            ValType::I64 => row[1],
            ValType::F32 => row[2],
            _ => row[3],
        }
    }};
}

macro_rules! entry {
    (none) => {
        None
    };
    ($name:ident) => {
        Some(|code| {
            code.$name();
        })
    };
}

/// An integer of under 32 bits may need extending again afterwards.
pub fn on_scalars(operator: Operator, ty: ScalarType) -> Option<Instruction> {
    table! {
        operator, ty;
        Add, _ => i32_add i64_add f32_add f64_add;
        Subtract, _ => i32_sub i64_sub f32_sub f64_sub;
        Multiply, _ => i32_mul i64_mul f32_mul f64_mul;
        Divide, _ => none none f32_div f64_div;
        Negate, _ => none none f32_neg f64_neg;
        Abs, _ => none none f32_abs f64_abs;
        Sqrt, _ => none none f32_sqrt f64_sqrt;
        Ceil, _ => none none f32_ceil f64_ceil;
        Floor, _ => none none f32_floor f64_floor;
        Trunc, _ => none none f32_trunc f64_trunc;
        Round, _ => none none f32_nearest f64_nearest;
        CopySign, _ => none none f32_copysign f64_copysign;
        And, _ => i32_and i64_and none none;
        Or, _ => i32_or i64_or none none;
        Xor, _ => i32_xor i64_xor none none;
        ShiftLeft, _ => i32_shl i64_shl none none;
        ShiftRight, true => i32_shr_s i64_shr_s none none;
        ShiftRight | ShiftRightLogical, _ => i32_shr_u i64_shr_u none none;
        Equal, _ => i32_eq i64_eq f32_eq f64_eq;
        NotEqual, _ => i32_ne i64_ne f32_ne f64_ne;
        Less, true => i32_lt_s i64_lt_s none none;
        Less, false => i32_lt_u i64_lt_u f32_lt f64_lt;
        LessEqual, true => i32_le_s i64_le_s none none;
        LessEqual, false => i32_le_u i64_le_u f32_le f64_le;
    }
}

/// A comparison gives a mask. A shift's count is one `i32`.
pub fn on_registers(operator: Operator, ty: ScalarType) -> Option<Instruction> {
    table! {
        operator, ty;
        Add, _ => i32x4_add i64x2_add f32x4_add f64x2_add;
        Subtract, _ => i32x4_sub i64x2_sub f32x4_sub f64x2_sub;
        Multiply, _ => i32x4_mul i64x2_mul f32x4_mul f64x2_mul;
        Divide, _ => none none f32x4_div f64x2_div;
        Negate, _ => i32x4_neg i64x2_neg f32x4_neg f64x2_neg;
        Abs, true => i32x4_abs i64x2_abs none none;
        Abs, false => nop nop f32x4_abs f64x2_abs;
        Min, true => i32x4_min_s none none none;
        Min, false => i32x4_min_u none none none;
        Max, true => i32x4_max_s none none none;
        Max, false => i32x4_max_u none none none;
        Sqrt, _ => none none f32x4_sqrt f64x2_sqrt;
        Ceil, _ => none none f32x4_ceil f64x2_ceil;
        Floor, _ => none none f32x4_floor f64x2_floor;
        Trunc, _ => none none f32x4_trunc f64x2_trunc;
        Round, _ => none none f32x4_nearest f64x2_nearest;
        And, _ => v128_and v128_and none none;
        Or, _ => v128_or v128_or none none;
        Xor, _ => v128_xor v128_xor none none;
        Not, _ => v128_not v128_not none none;
        Bitcast(_), _ => nop nop nop nop;
        ShiftLeft, _ => i32x4_shl i64x2_shl none none;
        ShiftRight, true => i32x4_shr_s i64x2_shr_s none none;
        ShiftRight | ShiftRightLogical, _ => i32x4_shr_u i64x2_shr_u none none;
        Equal, _ => i32x4_eq i64x2_eq f32x4_eq f64x2_eq;
        NotEqual, _ => i32x4_ne i64x2_ne f32x4_ne f64x2_ne;
        Less, true => i32x4_lt_s i64x2_lt_s none none;
        Less, false => i32x4_lt_u none f32x4_lt f64x2_lt;
        LessEqual, true => i32x4_le_s i64x2_le_s none none;
        LessEqual, false => i32x4_le_u none f32x4_le f64x2_le;
    }
}

pub fn is_shift(operator: Operator) -> bool {
    matches!(
        operator,
        Operator::ShiftLeft | Operator::ShiftRight | Operator::ShiftRightLogical
    )
}

/// The unsigned type of the same width.
pub fn unsigned(ty: ScalarType) -> ScalarType {
    [
        ScalarType::U8,
        ScalarType::U16,
        ScalarType::U32,
        ScalarType::U64,
    ][ty.bytes().ilog2() as usize]
}

/// Whether an operator on integers of under 32 bits can leave high bits that do not extend the low ones.
pub fn spoils_high_bits(operator: Operator) -> bool {
    use Operator::*;
    matches!(
        operator,
        Add | Subtract | Multiply | Negate | Abs | Not | ShiftLeft | ShiftRightLogical | Bitcast(_)
    )
}
