//! The partial derivatives of the scalar operators, which both modes share.
//!
//! Scaling by a number is its own transpose, so one rule serves as "the result's tangent from an
//! operand's" and as "an operand's adjoint from the result's". Integers are treated as reals, in their
//! own arithmetic. At a tie, `min` and `max` follow their first operand.
//!
//! A value that the result does not depend on adds nothing to a derivative, even where its own slope is
//! infinite or NaN. So a derivative is never multiplied or divided as other floats are: see [`times`] and [`over`].

use super::context::Builder;
use crate::arrays::Arrays;
use arrc_ir::Operator::*;
use arrc_ir::{Atom, Operator, Scalar, ScalarType};
use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI};

/// Arithmetic as it is written on paper: `formula!(b, like; (1.0 - x * x))`, with explicit parentheses.
macro_rules! formula {
    ($b:ident, $like:ident; $value:literal) => { $b.constant_like($like, $value) };
    ($b:ident, $like:ident; {$value:expr}) => { $b.constant_like($like, $value) };
    ($b:ident, $like:ident; $value:ident) => { $value };
    ($b:ident, $like:ident; (times $x:tt $y:tt)) => {{
        let (x, y) = (formula!($b, $like; $x), formula!($b, $like; $y));
        times($b, x, y)
    }};
    ($b:ident, $like:ident; (over $x:tt $y:tt)) => {{
        let (x, y) = (formula!($b, $like; $x), formula!($b, $like; $y));
        over($b, x, y)
    }};
    ($b:ident, $like:ident; ($x:tt + $y:tt)) => { formula!($b, $like; (Add $x $y)) };
    ($b:ident, $like:ident; ($x:tt - $y:tt)) => { formula!($b, $like; (Subtract $x $y)) };
    ($b:ident, $like:ident; ($x:tt * $y:tt)) => { formula!($b, $like; (Multiply $x $y)) };
    ($b:ident, $like:ident; ($x:tt / $y:tt)) => { formula!($b, $like; (Divide $x $y)) };
    ($b:ident, $like:ident; ($operator:ident $($operand:tt)+)) => {{
        let operands = [$(formula!($b, $like; $operand)),+];
        $b.scalar($operator, &operands)
    }};
}

/// A product in which zero times anything is zero.
pub(super) fn times(b: &mut Builder, d: Atom, slope: Atom) -> Atom {
    let operator = match b.names.element_of(d) {
        ScalarType::Bool => And,
        ty if ty.is_float() => ChainMultiply,
        _ => Multiply,
    };
    b.binary(operator, d, slope)
}

/// `d` [`times`] the reciprocal of `x`, which itself might overflow. Only a NaN is replaced, so that the
/// quotient keeps its own derivative where `d` is zero.
fn over(b: &mut Builder, d: Atom, x: Atom) -> Atom {
    let quotient = b.binary(Divide, d, x);
    if x.constant()
        .and_then(Scalar::float)
        .is_some_and(f64::is_normal)
    {
        return quotient;
    }
    formula!(b, x; (Select 0.0 quotient (And (IsNan quotient) (Or (Equal d 0.0) (IsInf x)))))
}

/// `d` times the derivative of `r = operator(operands)` by the operand at `position`, as a value of type
/// `to`; or none if that derivative is zero.
pub(super) fn scale(
    b: &mut Builder,
    operator: Operator,
    operands: &[Atom],
    r: Atom,
    position: usize,
    d: Atom,
    to: ScalarType,
) -> Option<Atom> {
    let (x, y) = (operands[0], operands[operands.len().min(2) - 1]);
    let (is_float, is_first) = (b.names.element_of(x).is_float(), position == 0);
    let is_bool = b.names.element_of(x) == ScalarType::Bool;
    // A comparison has no slope, and a `bool` gives none to a number.
    if (b.names.element_of(d) == ScalarType::Bool) != (to == ScalarType::Bool) {
        return None;
    }
    macro_rules! f {
        ($($formula:tt)+) => { formula!(b, x; ($($formula)+)) };
    }
    Some(match operator {
        Convert(_) => b.unary(Convert(to), d),
        Bitcast(_) => b.unary(Bitcast(to), d),
        Add => d,
        // These are Futhark's, for a `bool` that is an input.
        Not if is_bool => f!(times d x),
        And if is_bool => times(b, d, operands[1 - position]),
        Or if is_bool => d,
        Subtract | Modulo | Remainder | NextAfter if is_first => d,
        Subtract | Negate | Not => f!(Negate d),
        Multiply | ChainMultiply | Fma if position < 2 => times(b, d, operands[1 - position]),
        Fma => d,
        Divide if is_float && is_first => f!(over d y),
        // A reciprocal has done the dividing already.
        Divide if is_float && x.constant().and_then(Scalar::float) == Some(1.0) => {
            f!(Negate (times (times d r) r))
        }
        Divide if is_float => f!(Negate (over (times d r) y)),
        Divide | Quotient | ShiftLeft | ShiftRight | Ldexp if is_first => b.binary(operator, d, y),
        Divide | Quotient => f!(Negate (d * (operator x (y * y)))),
        Modulo if is_float => f!(Negate (times d (Floor (x / y)))),
        Modulo => f!(Negate(d * (x / y))),
        Remainder => f!(Negate (d * (Quotient x y))),
        // At 0 ** 0 the power is constant, and so must its slope be.
        Power if is_first => {
            f!(times d (times y (Power x (Select 1.0 (y - 1.0) (And (Equal x 0.0) (Equal y 0.0))))))
        }
        Power if is_float => f!(times d (times r (Log (Select x 1.0 (Less 0.0 x))))),
        // Asking which operand came out also does the right thing with a NaN.
        Min | Max if is_first => f!(Select d 0.0 (Equal r x)),
        Min | Max => f!(Select 0.0 d (Equal r x)),
        Select if position < 2 => {
            let zero = b.constant_like(d, 0.0);
            if is_first {
                b.select(operands[2], d, zero)
            } else {
                b.select(operands[2], zero, d)
            }
        }
        Abs => f!(times d (Sign x)),
        CopySign if is_first => f!(d * ((CopySign 1.0 x) * (CopySign 1.0 y))),
        Sqrt => f!(over d (2.0 * r)),
        Rsqrt => f!(over (times d r) ({ -2.0 } * x)),
        Cbrt => f!(over d (3.0 * (r * r))),
        Exp => f!(times d r),
        Log => f!(over d x),
        Log2 => f!(over d (x * { LN_2 })),
        Log10 => f!(over d (x * { LN_10 })),
        Log1p => f!(over d (1.0 + x)),
        Sin => f!(times d (Cos x)),
        Cos => f!(Negate (times d (Sin x))),
        Tan => f!(times d (1.0 + (r * r))),
        SinPi => f!(times (d * { PI }) (CosPi x)),
        CosPi => f!(times (d * { -PI }) (SinPi x)),
        TanPi => f!(times(d * { PI })(1.0 + (r * r))),
        Asin => f!(over d (Sqrt (1.0 - (x * x)))),
        Acos => f!(Negate (over d (Sqrt (1.0 - (x * x))))),
        Atan => f!(over d (1.0 + (x * x))),
        Sinh => f!(times d (Cosh x)),
        Cosh => f!(times d (Sinh x)),
        Tanh => f!(times d (1.0 - (r * r))),
        Asinh => f!(over d (Hypot x 1.0)),
        Acosh => f!(over d (Sqrt ((x * x) - 1.0))),
        Atanh => f!(over d (1.0 - (x * x))),
        Gamma => f!(times d (r * (Digamma x))),
        LogGamma => f!(times d (Digamma x)),
        Digamma => {
            let slope = trigamma(b, x);
            f!(times d slope)
        }
        Erf => f!(times(d * { FRAC_2_SQRT_PI })(Exp(Negate(x * x)))),
        Erfc => f!(times(d * { -FRAC_2_SQRT_PI })(Exp(Negate(x * x)))),
        Atan2 if is_first => f!(over (times d y) ((x * x) + (y * y))),
        Atan2 => f!(Negate (over (times d x) ((x * x) + (y * y)))),
        Hypot if is_first => f!(times d (over x r)),
        Hypot => f!(times d (over y r)),
        _ => return None,
    })
}

/// The derivative of the digamma function: ten steps of its recurrence, then its asymptotic series, with
/// arguments below a half reflected.
fn trigamma(b: &mut Builder, x: Atom) -> Atom {
    const BERNOULLI: [f64; 6] = [
        1.0 / 6.0,
        -1.0 / 30.0,
        1.0 / 42.0,
        -1.0 / 30.0,
        5.0 / 66.0,
        -691.0 / 2730.0,
    ];
    let reflects = formula!(b, x; (Less x 0.5));
    let (mut z, mut sum) = (
        formula!(b, x; (Select (1.0 - x) x reflects)),
        formula!(b, x; 0.0),
    );
    for _ in 0..10 {
        (sum, z) = (
            formula!(b, x; (sum + (1.0 / (z * z)))),
            formula!(b, x; (z + 1.0)),
        );
    }
    let mut series = formula!(b, x; 0.0);
    for coefficient in BERNOULLI.into_iter().rev() {
        series = formula!(b, x; ((series + { coefficient }) / (z * z)));
    }
    let direct = formula!(b, x; (sum + (((1.0 + (0.5 / z)) + series) / z)));
    let cosecant = formula!(b, x; ({ PI } / (SinPi (Select x 0.5 reflects))));
    formula!(b, x; (Select ((cosecant * cosecant) - direct) direct reflects))
}
