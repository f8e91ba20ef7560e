//! What each operator computes: the one definition, which constant folding, the interpreter and the
//! host executor share, and which the WGSL library is tested against.
//!
//! Library functions come from `libm`, so a result is the same natively and in WebAssembly.

use crate::maths;
use crate::operator::Operator;
use crate::scalar::{Scalar, ScalarType};
use half::f16;

/// An operator at one type, on bit patterns extended with zeros. Operands past its arity are ignored.
pub type ScalarFunction = fn(u64, u64, u64) -> u64;

/// A Rust type that stands for a scalar type.
trait Bits: Copy {
    fn get(bits: u64) -> Self;
    fn put(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: |$bits:ident| $get:expr, |$value:ident| $put:expr;)*) => {$(
        impl Bits for $ty {
            #[inline(always)]
            fn get($bits: u64) -> Self { $get }
            #[inline(always)]
            fn put(self) -> u64 { let $value = self; $put }
        }
    )*};
}

bits! {
    bool: |bits| bits != 0, |value| value as u64;
    i8: |bits| bits as i8, |value| value as u8 as u64;
    i16: |bits| bits as i16, |value| value as u16 as u64;
    i32: |bits| bits as i32, |value| value as u32 as u64;
    i64: |bits| bits as i64, |value| value as u64;
    u8: |bits| bits as u8, |value| value as u64;
    u16: |bits| bits as u16, |value| value as u64;
    u32: |bits| bits as u32, |value| value as u64;
    u64: |bits| bits, |value| value;
    f16: |bits| f16::from_bits(bits as u16), |value| value.to_bits() as u64;
    f32: |bits| f32::from_bits(bits as u32), |value| value.to_bits() as u64;
    f64: |bits| f64::from_bits(bits), |value| value.to_bits();
}

/// Lifts an expression over operands of type `$ty` to a [`ScalarFunction`].
macro_rules! on {
    ($ty:ty, |$a:ident| $body:expr) => {
        |a, _, _| {
            let $a = <$ty>::get(a);
            Bits::put($body)
        }
    };
    ($ty:ty, |$a:ident, $b:ident| $body:expr) => {
        |a, b, _| {
            let ($a, $b) = (<$ty>::get(a), <$ty>::get(b));
            Bits::put($body)
        }
    };
}

macro_rules! integer_operators {
    ($operator:expr, $ty:ty, $unsigned:ty, $wide:ty) => {{
        use Operator::*;
        const ZERO: $ty = 0;
        match $operator {
            Add => on!($ty, |a, b| a.wrapping_add(b)),
            Subtract => on!($ty, |a, b| a.wrapping_sub(b)),
            Multiply => on!($ty, |a, b| a.wrapping_mul(b)),
            Divide => on!($ty, |a, b| match b {
                0 => ZERO,
                _ =>
                    a.wrapping_div(b)
                        - <$ty>::from((a < ZERO) != (b < ZERO) && a.wrapping_rem(b) != 0),
            }),
            Modulo => on!($ty, |a, b| match a.checked_rem(b).unwrap_or(0) {
                rest if rest != 0 && (a < ZERO) != (b < ZERO) => rest + b,
                rest => rest,
            }),
            Quotient => on!($ty, |a, b| if b == 0 { ZERO } else { a.wrapping_div(b) }),
            Remainder => on!($ty, |a, b| a.checked_rem(b).unwrap_or(0)),
            Power => on!($ty, |a, b| if b < ZERO {
                ZERO
            } else {
                power(a as u64, b as u64) as $ty
            }),
            Min => on!($ty, |a, b| a.min(b)),
            Max => on!($ty, |a, b| a.max(b)),
            Negate => on!($ty, |a| a.wrapping_neg()),
            Abs => on!($ty, |a| if a < ZERO { a.wrapping_neg() } else { a }),
            Sign => on!($ty, |a| a.cmp(&ZERO) as i8 as $ty),
            Not => on!($ty, |a| !a),
            ShiftLeft => on!($ty, |a, b| a.wrapping_shl(b as u32)),
            ShiftRight => on!($ty, |a, b| a.wrapping_shr(b as u32)),
            ShiftRightLogical => on!($unsigned, |a, b| a.wrapping_shr(b as u32)),
            MultiplyHigh => on!($ty, |a, b| ((a as $wide * b as $wide) >> <$ty>::BITS)
                as $ty),
            PopCount => on!($ty, |a| a.count_ones()),
            LeadingZeros => on!($ty, |a| a.leading_zeros()),
            TrailingZeros => on!($ty, |a| a.trailing_zeros()),
            Less => on!($ty, |a, b| a < b),
            LessEqual => on!($ty, |a, b| a <= b),
            Convert(ScalarType::F16) => on!($ty, |a| maths::round_to_f16(a as f64)),
            Convert(ScalarType::F32) => on!($ty, |a| a as f32),
            Convert(ScalarType::F64) => on!($ty, |a| a as f64),
            Convert(ScalarType::Bool) => on!($ty, |a| a != 0),
            Convert(to) => truncations!(to, $ty, |a| a as u64),
            other => bitwise(other),
        }
    }};
}

/// Keeps as many low bits of `$body` as the integer type `$to` has.
macro_rules! truncations {
    ($to:expr, $ty:ty, |$a:ident| $body:expr) => {
        match $to.bytes() {
            1 => on!($ty, |$a| $body as u8),
            2 => on!($ty, |$a| $body as u16),
            4 => on!($ty, |$a| $body as u32),
            _ => on!($ty, |$a| $body),
        }
    };
}

/// The operators of the float type `$ty`, computed in `$work`: `$widen` and `$narrow` go between the two.
macro_rules! float_operators {
    ($operator:expr, $ty:ty, $work:ty, $widen:expr, $narrow:expr, $next_after:expr) => {{
        use Operator::*;
        type Library = libm::Libm<$work>;
        macro_rules! unary {
            ($function:expr) => {
                on!($ty, |a| $narrow(($function)($widen(a))))
            };
        }
        macro_rules! binary {
            ($function:expr) => {
                on!($ty, |a, b| $narrow(($function)($widen(a), $widen(b))))
            };
        }
        macro_rules! in_f64 {
            ($function:expr) => {
                unary!(|a: $work| $function(a as f64) as $work)
            };
        }
        match $operator {
            Add => binary!(|a, b| a + b),
            Subtract => binary!(|a, b| a - b),
            Multiply => binary!(|a, b| a * b),
            ChainMultiply => binary!(|a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
            Divide => binary!(|a, b| a / b),
            Modulo => binary!(|a, b: $work| match Library::fmod(a, b) {
                rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
                rest => rest,
            }),
            Power => binary!(Library::pow),
            Min => on!($ty, |a, b| if a.is_nan() || b < a { b } else { a }),
            Max => on!($ty, |a, b| if a.is_nan() || b > a { b } else { a }),
            Negate => on!($ty, |a| -a),
            Abs => on!($ty, |a| a.copysign(<$ty>::get(0))),
            Sign => unary!(|a: $work| if a == 0.0 { 0.0 } else { a.signum() }),
            Equal => on!($ty, |a, b| a == b),
            NotEqual => on!($ty, |a, b| a != b),
            Less => on!($ty, |a, b| a < b),
            LessEqual => on!($ty, |a, b| a <= b),
            IsNan => on!($ty, |a| a.is_nan()),
            IsInf => on!($ty, |a| a.is_infinite()),
            Sqrt => unary!(<$work>::sqrt),
            Rsqrt => in_f64!(|a: f64| 1.0 / a.sqrt()),
            Cbrt => unary!(Library::cbrt),
            Exp => unary!(Library::exp),
            Log => unary!(Library::log),
            Log2 => unary!(Library::log2),
            Log10 => unary!(Library::log10),
            Log1p => unary!(Library::log1p),
            Sin => unary!(Library::sin),
            Cos => unary!(Library::cos),
            Tan => unary!(Library::tan),
            SinPi => in_f64!(maths::sin_pi),
            CosPi => in_f64!(maths::cos_pi),
            TanPi => in_f64!(maths::tan_pi),
            Asin => unary!(Library::asin),
            Acos => unary!(Library::acos),
            Atan => unary!(Library::atan),
            Sinh => unary!(Library::sinh),
            Cosh => unary!(Library::cosh),
            Tanh => unary!(Library::tanh),
            Asinh => unary!(Library::asinh),
            Acosh => unary!(|a| if a < 1.0 {
                <$work>::NAN
            } else {
                Library::acosh(a)
            }),
            Atanh => unary!(Library::atanh),
            Gamma => unary!(Library::tgamma),
            LogGamma => unary!(Library::lgamma),
            Digamma => in_f64!(maths::digamma),
            Erf => unary!(Library::erf),
            Erfc => unary!(Library::erfc),
            Ceil => unary!(<$work>::ceil),
            Floor => unary!(<$work>::floor),
            Trunc => unary!(<$work>::trunc),
            Round => unary!(<$work>::round_ties_even),
            Atan2 => binary!(Library::atan2),
            Hypot => binary!(Library::hypot),
            NextAfter => on!($ty, |a, b| $next_after(a, b)),
            CopySign => on!($ty, |a, b| a.copysign(b)),
            Ldexp => |a, b, _| $narrow(Library::ldexp($widen(<$ty>::get(a)), i32::get(b))).put(),
            Fma => |a, b, c| {
                $narrow(Library::fma(
                    $widen(<$ty>::get(a)),
                    $widen(<$ty>::get(b)),
                    $widen(<$ty>::get(c)),
                ))
                .put()
            },
            Convert(ScalarType::F16) => on!($ty, |a| maths::round_to_f16(f64::from(a))),
            Convert(ScalarType::F32) => on!($ty, |a| $widen(a) as f32),
            Convert(ScalarType::F64) => on!($ty, |a| f64::from(a)),
            Convert(ScalarType::Bool) => on!($ty, |a| $widen(a) != 0.0),
            Convert(ScalarType::I32) => on!($ty, |a| maths::finite_or_zero(f64::from(a)) as i32),
            Convert(ScalarType::I64) => on!($ty, |a| maths::finite_or_zero(f64::from(a)) as i64),
            Convert(to) => truncations!(to, $ty, |a| maths::wrap_to_integer(f64::from(a))),
            other => bitwise(other),
        }
    }};
}

/// The operators that need not know their type.
fn bitwise(operator: Operator) -> ScalarFunction {
    match operator {
        Operator::And => |a, b, _| a & b,
        Operator::Or => |a, b, _| a | b,
        Operator::Xor => |a, b, _| a ^ b,
        Operator::Equal => |a, b, _| (a == b).into(),
        Operator::NotEqual => |a, b, _| (a != b).into(),
        Operator::Select => |a, b, c| if c != 0 { a } else { b },
        _ => |a, _, _| a,
    }
}

fn power(mut base: u64, mut exponent: u64) -> u64 {
    let mut product = 1u64;
    while exponent != 0 {
        if exponent & 1 == 1 {
            product = product.wrapping_mul(base);
        }
        base = base.wrapping_mul(base);
        exponent >>= 1;
    }
    product
}

impl Operator {
    /// The operator at `ty`, looked up once to be applied often. Where it does not
    /// [accept](Self::accepts) `ty`, the function's result means nothing.
    // One macro serves every type, so some of its casts are from a type to itself.
    #[allow(
        clippy::unnecessary_cast,
        clippy::useless_conversion,
        clippy::redundant_closure_call
    )]
    pub fn resolve(self, ty: ScalarType) -> ScalarFunction {
        use std::convert::identity;
        match ty {
            ScalarType::Bool if self == Self::Not => |a, _, _| a ^ 1,
            ScalarType::Bool | ScalarType::U8 => integer_operators!(self, u8, u8, u16),
            ScalarType::U16 => integer_operators!(self, u16, u16, u32),
            ScalarType::U32 => integer_operators!(self, u32, u32, u64),
            ScalarType::U64 => integer_operators!(self, u64, u64, u128),
            ScalarType::I8 => integer_operators!(self, i8, u8, i16),
            ScalarType::I16 => integer_operators!(self, i16, u16, i32),
            ScalarType::I32 => integer_operators!(self, i32, u32, i64),
            ScalarType::I64 => integer_operators!(self, i64, u64, i128),
            ScalarType::F16 => float_operators!(
                self,
                f16,
                f32,
                f16::to_f32,
                f16::from_f32,
                maths::next_after_f16
            ),
            ScalarType::F32 => float_operators!(
                self,
                f32,
                f32,
                identity::<f32>,
                identity::<f32>,
                libm::nextafterf
            ),
            ScalarType::F64 => float_operators!(
                self,
                f64,
                f64,
                identity::<f64>,
                identity::<f64>,
                libm::nextafter
            ),
        }
    }

    /// Applies the operator at the type of its first operand.
    pub fn apply(self, operands: &[Scalar]) -> Scalar {
        let ty = operands
            .first()
            .map_or(ScalarType::Bool, |first| first.ty());
        let bits = |position: usize| operands.get(position).map_or(0, |operand| operand.bits());
        Scalar::from_bits(
            self.result_type(ty),
            self.resolve(ty)(bits(0), bits(1), bits(2)),
        )
    }
}
