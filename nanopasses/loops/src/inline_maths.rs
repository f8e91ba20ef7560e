//! Writes the commonest functions of floats as plain arithmetic, which needs no call and can become vectors.
//!
//! ```text
//! y = exp(x)    =>    k = round(x / ln 2); r = x - k ln 2; y = (1 + r + r²/2 + ...) * 2^k
//! ```
//!
//! Each reduces its argument to a small range, and there sums a Taylor series for as long as the terms
//! matter to the type. `docs/numerics.md` has the bounds that they are tested to.

use crate::rewrite::{Rewriter, Rule, function_pass, rewrite};
use Operator::*;
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

function_pass!(InlineMaths "inline-maths" = |function| rewrite(&function, Inline));

/// What ln 2 and π/2 have beyond their nearest `f64`s.
const LN_2_REST: f64 = 2.319_046_813_846_299_6e-17;
const FRAC_PI_2_REST: [f64; 2] = [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];

/// Least-squares fits, for `f32`: `erf x / x - 1` in powers of `x²` up to 1, and `log (erfc x)` in powers of `x - 1` up to 4.
const SMALL_ERF: [f64; 7] = [
    0.128_379_166,
    -0.376_126_26,
    0.112_835_974,
    -0.026_854_328_8,
    5.189_312_16e-3,
    -8.018_855_01e-4,
    7.882_497_45e-5,
];
const LOG_ERFC: [f64; 8] = [
    -1.849_605_56,
    -2.638_967_51,
    -0.843_109_012,
    -0.041_553_139_7,
    0.010_022_022_8,
    -1.984_655_16e-3,
    2.755_364_99e-4,
    -1.908_837_29e-5,
];

struct Inline;

impl Rule for Inline {
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>> {
        let Expression::Apply(operator, operands) = &statement.expression else {
            return None;
        };
        let operands = rewriter.all(operands);
        let (x, Type::Scalar(ty)) = (operands[0], rewriter.code.ty(operands[0])) else {
            return None;
        };
        let mut maths = Maths {
            code: &mut rewriter.code,
            ty,
        };
        Some(vec![match operator {
            _ if ty == ScalarType::F16 || x.constant().is_some() => return None,
            Power => maths.power(x, operands[1])?,
            _ if !ty.is_float() => return None,
            Convert(to) => maths.truncate(x, *to)?,
            Exp => maths.exp(x),
            Log => maths.log(x),
            Log1p => maths.log1p(x),
            Tanh => maths.tanh(x),
            Erf if ty == ScalarType::F32 => maths.erf(x),
            Atan => maths.angle(x, maths.number(1.0)),
            Atan2 => maths.angle(x, operands[1]),
            Sin | Cos => maths.sine(*operator, x),
            Rsqrt => {
                let root = maths.code.unary(Sqrt, x);
                maths.code.binary(Divide, maths.number(1.0), root)
            }
            _ => return None,
        }])
    }
}

fn inverse_factorial(n: u32) -> f64 {
    1.0 / (1..=n).map(f64::from).product::<f64>()
}

struct Maths<'a> {
    code: &'a mut Builder,
    ty: ScalarType,
}

impl Maths<'_> {
    fn pick<T>(&self, single: T, double: T) -> T {
        if self.ty == ScalarType::F32 {
            single
        } else {
            double
        }
    }

    fn number(&self, value: f64) -> Operand {
        Scalar::from_f64(self.ty, value).into()
    }

    /// An integer as wide as the float.
    fn word(&self, value: u64) -> Operand {
        Scalar::from_bits(self.pick(ScalarType::U32, ScalarType::U64), value).into()
    }

    /// The bits of the fraction, and the bias of the exponent.
    fn format(&self) -> (u64, u64) {
        self.pick((23, 127), (52, 1023))
    }

    fn bits(&mut self, value: Operand) -> Operand {
        self.code
            .unary(Bitcast(self.pick(ScalarType::U32, ScalarType::U64)), value)
    }

    fn float(&mut self, bits: Operand) -> Operand {
        self.code.unary(Bitcast(self.ty), bits)
    }

    fn fma(&mut self, a: Operand, b: Operand, c: Operand) -> Operand {
        self.code.apply(Fma, &[a, b, c])
    }

    /// `then` where `left < right`, which a NaN never is.
    fn if_less(
        &mut self,
        [left, right]: [Operand; 2],
        then: Operand,
        otherwise: Operand,
    ) -> Operand {
        let less = self.code.binary(Less, left, right);
        self.code.select(less, then, otherwise)
    }

    /// From the constant term up. The odd and even terms are summed apart, so that they overlap in time.
    fn polynomial(&mut self, x: Operand, coefficients: impl Iterator<Item = f64>) -> Operand {
        let (coefficients, square) = (
            coefficients.map(|own| self.number(own)).collect::<Vec<_>>(),
            self.code.multiply(x, x),
        );
        let [even, odd] = [0, 1].map(|first| {
            let terms = coefficients[first..].iter().copied().step_by(2).rev();
            terms
                .reduce(|sum, next| self.fma(sum, square, next))
                .unwrap_or(self.number(0.0))
        });
        self.fma(odd, x, even)
    }

    /// A number given as a sum of `f64`s, as a sum of as many values of this type.
    fn pieces(&self, exact: &[f64]) -> Vec<f64> {
        let mut rest = exact[0];
        let piece = |position: usize| {
            let piece = f64::from(rest as f32);
            rest = rest - piece + exact.get(position + 1).unwrap_or(&0.0);
            piece
        };
        self.pick((0..exact.len()).map(piece).collect(), exact.to_vec())
    }

    /// Writes `x` as `k` periods and a rest of at most half of one. Gives `k` as an integer, and the rest.
    fn reduce(&mut self, x: Operand, inverse: f64, period: &[f64]) -> (Operand, Operand) {
        // A float this large has no fraction, and holds a small integer in its low bits.
        let large = self.number(1.5 * (1u64 << self.format().0) as f64);
        let shifted = self.fma(x, self.number(inverse), large);
        let (count, [own, base]) = (
            self.code.binary(Subtract, shifted, large),
            [shifted, large].map(|value| self.bits(value)),
        );
        let rest = self
            .pieces(period)
            .into_iter()
            .fold(x, |rest, piece| self.fma(count, self.number(-piece), rest));
        (self.code.binary(Subtract, own, base), rest)
    }

    /// `k` and `q`, such that `exp x` is `2^k (1 + q)`.
    fn exp_parts(&mut self, x: Operand) -> (Operand, Operand) {
        let (k, rest) = self.reduce(x, LOG2_E, &[LN_2, LN_2_REST]);
        let (tail, square) = (
            self.polynomial(rest, (2..=self.pick(7, 13)).map(inverse_factorial)),
            self.code.multiply(rest, rest),
        );
        (k, self.fma(tail, square, rest))
    }

    /// 2 to the power of an exponent that has its bias.
    fn power_of_two(&mut self, biased: Operand) -> Operand {
        let bits = self
            .code
            .binary(ShiftLeft, biased, self.word(self.format().0));
        self.float(bits)
    }

    fn exp(&mut self, x: Operand) -> Operand {
        let [low, high] = self
            .pick([-104.5, 89.0], [-746.0, 710.0])
            .map(|bound| self.number(bound));
        let x = self.if_less([x, low], low, x);
        let x = self.if_less([high, x], high, x);
        let (k, q) = self.exp_parts(x);
        // In two steps, since 2^k alone may be out of range where the result is not.
        let both = self.code.add(k, self.word(2 * self.format().1));
        let first = self.code.binary(ShiftRight, both, self.word(1));
        let second = self.code.binary(Subtract, both, first);
        let [first, second] = [first, second].map(|half| self.power_of_two(half));
        let scaled = self.fma(q, first, first);
        self.code.multiply(scaled, second)
    }

    /// `tanh x` is `e / (e + 2)`, where `e` is `exp 2x - 1`.
    fn tanh(&mut self, x: Operand) -> Operand {
        let (size, saturated) = (self.code.unary(Abs, x), self.number(20.0));
        let size = self.if_less([saturated, size], saturated, size);
        let twice = self.code.add(size, size);
        let (k, q) = self.exp_parts(twice);
        let biased = self.code.add(k, self.word(self.format().1));
        let scale = self.power_of_two(biased);
        let fewer = self.code.add(scale, self.number(-1.0));
        let e = self.fma(scale, q, fewer);
        let sum = self.code.add(e, self.number(2.0));
        let ratio = self.code.binary(Divide, e, sum);
        self.code.binary(CopySign, ratio, x)
    }

    /// With `x = 2^e (1 + f)` and `s = f / (2 + f)`, `log (1 + f)` is `2s + 2s³/3 + 2s⁵/5 + ...`.
    fn log(&mut self, x: Operand) -> Operand {
        let ((fraction, bias), zero, one) = (self.format(), self.number(0.0), self.number(1.0));
        let (least, unit) = (
            self.number(self.pick(f32::MIN_POSITIVE.into(), f64::MIN_POSITIVE)),
            (1u64 << fraction) as f64,
        );
        let raised = self.code.multiply(x, self.number(unit));
        let normal = self.if_less([x, least], raised, x);
        let offset = self.if_less(
            [x, least],
            self.number(unit + (bias + fraction) as f64),
            self.number(unit + bias as f64),
        );

        // The exponent is chosen so that `1 + f` lies between √½ and √2.
        let [bits, low, whole, large] =
            [normal, self.number(FRAC_1_SQRT_2), one, self.number(unit)].map(|own| self.bits(own));
        let gap = self.code.binary(Subtract, whole, low);
        let shifted = self.code.add(bits, gap);
        let field = self.code.binary(ShiftRight, shifted, self.word(fraction));
        let (field, digits) = (
            self.code.binary(Or, field, large),
            self.code
                .binary(And, shifted, self.word((1 << fraction) - 1)),
        );
        let digits = self.code.add(digits, low);
        let [field, mantissa] = [field, digits].map(|bits| self.float(bits));
        let (e, f) = (
            self.code.binary(Subtract, field, offset),
            self.code.binary(Subtract, mantissa, one),
        );

        let sum = self.code.add(mantissa, one);
        let s = self.code.binary(Divide, f, sum);
        let square = self.code.multiply(s, s);
        let series = self.polynomial(
            square,
            (1..=self.pick(4, 10)).map(|n| 2.0 / f64::from(2 * n + 1)),
        );
        // Since 2s is `f - s f`, the exact `f` leads, and all the rounding is in a small correction.
        let minus = self.code.unary(Negate, f);
        let correction = self.fma(series, square, minus);
        let ln_2 = self.pieces(&[LN_2, LN_2_REST]);
        let small = self.code.multiply(e, self.number(ln_2[1]));
        let small = self.fma(s, correction, small);
        let near = self.code.add(f, small);
        let result = self.fma(e, self.number(ln_2[0]), near);

        let result = self.if_less([x, self.number(f64::INFINITY)], result, x);
        let is_zero = self.code.binary(Equal, x, zero);
        let special = self.code.select(
            is_zero,
            self.number(f64::NEG_INFINITY),
            self.number(f64::NAN),
        );
        self.if_less([zero, x], result, special)
    }

    /// The logarithm of the rounded `1 + x`, and the slope there times what the rounding lost.
    fn log1p(&mut self, x: Operand) -> Operand {
        let sum = self.code.add(x, self.number(1.0));
        let (rounded, kept) = (self.log(sum), self.code.add(sum, self.number(-1.0)));
        let lost = self.code.binary(Subtract, x, kept);
        let correction = self.code.binary(Divide, lost, sum);
        let (result, size) = (
            self.code.add(rounded, correction),
            self.code.unary(Abs, rounded),
        );
        let result = self.if_less([size, self.number(f64::INFINITY)], result, rounded);
        let is_zero = self.code.binary(Equal, x, self.number(0.0));
        self.code.select(is_zero, x, result)
    }

    fn erf(&mut self, x: Operand) -> Operand {
        let (size, square, one) = (
            self.code.unary(Abs, x),
            self.code.multiply(x, x),
            self.number(1.0),
        );
        let excess = self.polynomial(square, SMALL_ERF.into_iter());
        let small = self.fma(excess, size, size);
        let bounded = self.if_less([self.number(4.0), size], self.number(4.0), size);
        let past = self.code.binary(Subtract, bounded, one);
        let logarithm = self.polynomial(past, LOG_ERFC.into_iter());
        let (k, q) = self.exp_parts(logarithm);
        let biased = self.code.add(k, self.word(self.format().1));
        let scale = self.power_of_two(biased);
        let complement = self.fma(q, scale, scale);
        let large = self.code.binary(Subtract, one, complement);
        let result = self.if_less([size, one], small, large);
        self.code.binary(CopySign, result, x)
    }

    /// `atan2 y x`. The lesser side over the greater is turned by an eighth of a circle if it is past a sixteenth.
    fn angle(&mut self, y: Operand, x: Operand) -> Operand {
        let [height, width] = [y, x].map(|side| self.code.unary(Abs, side));
        let (lesser, greater) = (
            self.if_less([width, height], width, height),
            self.if_less([width, height], height, width),
        );
        let bound = self.code.multiply(greater, self.number(SQRT_2 - 1.0));
        let (gap, sum) = (
            self.code.binary(Subtract, lesser, greater),
            self.code.add(lesser, greater),
        );
        let [above, below, turn] = [
            (gap, lesser),
            (sum, greater),
            (self.number(FRAC_PI_4), self.number(0.0)),
        ]
        .map(|(turned, plain)| self.if_less([bound, lesser], turned, plain));
        let t = self.code.binary(Divide, above, below);
        let square = self.code.multiply(t, t);
        let term = |n: u32| if n & 1 == 0 { 1.0 } else { -1.0 } / f64::from(2 * n + 1);
        let (series, cube) = (
            self.polynomial(square, (1..=self.pick(8, 20)).map(term)),
            self.code.multiply(t, square),
        );
        let rest = self.fma(series, cube, t);
        let mut angle = self.code.add(turn, rest);
        for (mirror, sides) in [(FRAC_PI_2, [width, height]), (PI, [x, self.number(0.0)])] {
            let mirrored = self.code.binary(Subtract, self.number(mirror), angle);
            angle = self.if_less(sides, mirrored, angle);
        }
        let result = self.code.binary(CopySign, angle, y);
        // Two zeros give a NaN here, and so does a NaN. The sum of the sides may overflow.
        let (is_nan, overflows) = (self.code.unary(IsNan, result), self.code.unary(IsInf, sum));
        let is_unusual = self.code.binary(Or, is_nan, overflows);
        self.or_by_library(result, is_unusual, Atan2, &[y, x])
    }

    /// Past a bound, three pieces of π/2 are too few, and the library takes over.
    fn sine(&mut self, operator: Operator, x: Operand) -> Operand {
        let (k, rest) = self.reduce(
            x,
            FRAC_2_PI,
            &[FRAC_PI_2, FRAC_PI_2_REST[0], FRAC_PI_2_REST[1]],
        );
        let quadrant = self.code.add(k, self.word((operator == Cos).into()));
        let (square, terms) = (self.code.multiply(rest, rest), self.pick(5, 9));
        let term = |n: u32| inverse_factorial(n) * if n & 2 == 0 { 1.0 } else { -1.0 };
        let odd = self.polynomial(square, (1..terms).map(|n| term(2 * n + 1)));
        let even = self.polynomial(square, (1..=terms).map(|n| term(2 * n)));
        let cube = self.code.multiply(rest, square);
        let (sine, cosine) = (
            self.fma(odd, cube, rest),
            self.fma(even, square, self.number(1.0)),
        );

        let parity = self.code.binary(And, quadrant, self.word(1));
        let is_even = self.code.binary(Equal, parity, self.word(0));
        let (size, half) = (
            self.code.select(is_even, sine, cosine),
            self.code.binary(And, quadrant, self.word(2)),
        );
        let (size, sign) = (
            self.bits(size),
            self.code
                .binary(ShiftLeft, half, self.word(u64::from(self.ty.bits()) - 2)),
        );
        let signed = self.code.binary(Xor, size, sign);
        let mut result = self.float(signed);
        if operator == Sin {
            // The sum loses the sign of a zero.
            let is_zero = self.code.binary(Equal, x, self.number(0.0));
            result = self.code.select(is_zero, x, result);
        }
        let size = self.code.unary(Abs, x);
        let is_large = self
            .code
            .binary(Less, self.number(self.pick(3e4, 1e9)), size);
        self.or_by_library(result, is_large, operator, &[x])
    }

    /// `result`, unless the operands are so unusual that the operator's definition must take over.
    fn or_by_library(
        &mut self,
        result: Operand,
        is_unusual: Operand,
        operator: Operator,
        operands: &[Operand],
    ) -> Operand {
        let by_library = |code: &mut Builder| {
            code.push(&[], Expression::Seldom);
            code.apply(operator, operands)
        };
        self.code.branch(is_unusual, |code, is_unusual| {
            vec![if is_unusual { by_library(code) } else { result }]
        })[0]
    }

    /// Processors convert only to `i32` and `i64`. A float that one of those holds wraps as that integer does.
    fn truncate(&mut self, x: Operand, to: ScalarType) -> Option<Operand> {
        use ScalarType::*;
        let by = match to {
            I8 | U8 | I16 | U16 => I32,
            U32 | U64 => I64,
            _ => return None,
        };
        let (whole, size) = (self.code.unary(Convert(by), x), self.code.unary(Abs, x));
        let result = self.code.unary(Convert(to), whole);
        let is_large = self.code.binary(
            LessEqual,
            self.number((1u64 << (by.bits() - 1)) as f64),
            size,
        );
        Some(self.or_by_library(result, is_large, Convert(to), &[x]))
    }

    /// An `f32` is `exp (y log x)` in `f64`, which has the digits to spare for that.
    fn power(&mut self, x: Operand, y: Operand) -> Option<Operand> {
        let small = y.constant().and_then(|y| self.small_power(x, y));
        if small.is_some() || self.ty != ScalarType::F32 {
            return small;
        }
        let mut wide = Maths {
            code: self.code,
            ty: ScalarType::F64,
        };
        let [base, exponent] = [x, y].map(|own| wide.code.unary(Convert(wide.ty), own));
        let logarithm = wide.log(base);
        let product = wide.code.multiply(exponent, logarithm);
        let power = wide.exp(product);
        let result = self.code.unary(Convert(self.ty), power);
        // The product is NaN for a negative base, and for 0 times infinity. A zero base may have a sign.
        let (is_nan, is_zero) = (
            self.code.unary(IsNan, result),
            self.code.binary(Equal, x, self.number(0.0)),
        );
        let is_unusual = self.code.binary(Or, is_nan, is_zero);
        Some(self.or_by_library(result, is_unusual, Power, &[x, y]))
    }

    fn small_power(&mut self, x: Operand, exponent: Scalar) -> Option<Operand> {
        let exponent = (1..=4).find(|own| Scalar::from_i64(self.ty, *own) == exponent)?;
        let square = self.code.multiply(x, x);
        Some(match exponent {
            1 => x,
            2 => square,
            3 => self.code.multiply(square, x),
            _ => self.code.multiply(square, square),
        })
    }
}
