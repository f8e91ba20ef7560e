//! Gives code that works on a float's bits the slope that finite differences show.
//!
//! Rounding loses a small change in a float, but its bits hold it: they count units in the last place. No
//! integer can carry that slope, so each integer on the way from `to_bits` to `from_bits` gets a *shadow*, an
//! `f64` that is always zero and has the slope in its stead. Forward mode is just the transformation that
//! computes shadows, with the rules below for its scalars.
//!
//! ```text
//! let b = as_u32(x)          let shadow = (x - x') / unit(x)     -- x' is x with no slope
//! let y = as_f32(b)    =>    let y = as_f32(b) + shadow * unit(y)
//! ```

use super::context::{Builder, Context, L};
use super::forward::{self, Scalars};
use arrc_ir::Operator::*;
use arrc_ir::ScalarType::{F16, F32, F64, U64};
use arrc_ir::query::{Activity, Steps};
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// Units are kept between 2 to the minus and plus this, so that a slope times a seed does not overflow.
const WIDEST_EXPONENT: i32 = 500;
/// A shift to the right by more than this is taken to pick out a field, and by less to divide.
const LONGEST_DIVISION: i64 = 4;

struct Shadows<'a>(&'a Steps);

/// The operand of a statement that takes a float's bits, or of one that makes a float of bits.
fn cast(names: &Names, statement: &Statement<L>, from_float: bool) -> Option<Name> {
    let Expression::Scalar(Bitcast(to), operands) = &statement.expression else {
        return None;
    };
    operands[0].name().filter(|&from| {
        names.ty(from).element().is_float() == from_float && to.is_float() != from_float
    })
}

pub(super) fn keep_slopes(
    builder: &mut Builder,
    context: &mut Context,
    steps: &Steps,
    block: &mut Block<L>,
) {
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    block.for_each_statement(&mut |statement| {
        inputs.extend(
            cast(builder.names, statement, true)
                .map(|_| statement.key())
                .filter(|&bits| steps.contains(bits)),
        );
        outputs.extend(cast(builder.names, statement, false));
    });
    if !inputs.is_empty() && !outputs.is_empty() {
        let activity = Activity::of_bits(builder.names, block, &inputs, &outputs);
        forward::shadow(builder, context, activity, &Shadows(steps), block);
    }
}

fn constant(value: f64) -> Atom {
    Scalar::from_f64(F64, value).into()
}

/// The float with these bits, through which no derivative passes.
fn flat(builder: &mut Builder, bits: Atom, ty: ScalarType) -> Atom {
    let bits = builder.binary(Or, bits, bits);
    builder.unary(Bitcast(ty), bits)
}

/// What adding 1 to the bits of `x` adds to `x`.
fn unit(builder: &mut Builder, x: Atom) -> Atom {
    let (fraction_bits, least) = match builder.names.element_of(x) {
        F16 => (10, -14),
        F32 => (23, -126),
        _ => (52, -WIDEST_EXPONENT),
    };
    let power = |exponent: i32| constant(f64::from_bits(((1023 + exponent) as u64) << 52));
    let wide = builder.unary(Convert(F64), x);
    let size = builder.unary(Abs, wide);
    let size = builder.binary(Max, size, power(least));
    let size = builder.binary(Min, size, power(WIDEST_EXPONENT));
    let bits = builder.unary(Bitcast(U64), size);
    let exponent = builder.binary(And, bits, Scalar::from_bits(U64, 0x7ff << 52));
    let binade = builder.unary(Bitcast(F64), exponent);
    let unit = builder.binary(Multiply, binade, power(-fraction_bits));
    builder.binary(CopySign, unit, wide)
}

/// The slope of an integer operator in its operands' lowest bits, which is where a small change shows.
fn slope(
    builder: &mut Builder,
    operator: Operator,
    operands: &[Atom],
    result: Atom,
    position: usize,
) -> Option<Atom> {
    let (x, other) = (
        operands[0],
        operands[operands.len().min(2) - 1 - position.min(operands.len() - 1)],
    );
    let number = |value| Scalar::from_i64(builder.names.element_of(x), value);
    let (zero, one, longest) = (number(0), number(1), number(LONGEST_DIVISION));
    let pick = |builder: &mut Builder, condition, then, otherwise| {
        builder.select(condition, constant(then), constant(otherwise))
    };
    let power = |builder: &mut Builder| {
        let count = builder.unary(Convert(ScalarType::I32), other);
        builder.binary(Ldexp, constant(1.0), count)
    };
    Some(match (operator, position) {
        (Convert(_) | Bitcast(_) | Add, _) | (Subtract | Modulo | Remainder, 0) => constant(1.0),
        (Subtract | Negate | Not, _) => constant(-1.0),
        (Multiply, _) => builder.unary(Convert(F64), other),
        (Divide | Quotient, 0) => {
            let (divisor, is_zero) = (
                builder.unary(Convert(F64), other),
                builder.binary(Equal, other, zero),
            );
            let inverse = builder.binary(Divide, constant(1.0), divisor);
            builder.select(is_zero, constant(0.0), inverse)
        }
        (And | Or | Xor, _) => {
            let lowest = builder.binary(And, other, one);
            let is_set = builder.binary(Equal, lowest, one);
            let (set, clear) = [(1.0, 0.0), (0.0, 1.0), (-1.0, 1.0)]
                [[And, Or, Xor].iter().position(|&each| each == operator)?];
            pick(builder, is_set, set, clear)
        }
        (ShiftLeft, 0) => power(builder),
        (ShiftRight | ShiftRightLogical, 0) => {
            let (power, divides) = (power(builder), builder.binary(LessEqual, other, longest));
            let inverse = builder.binary(Divide, constant(1.0), power);
            builder.select(divides, inverse, constant(0.0))
        }
        (Abs, _) => {
            let is_negative = builder.binary(Less, x, zero);
            pick(builder, is_negative, -1.0, 1.0)
        }
        (Min | Max | Select, 0 | 1) => {
            let is_first = if operator == Select {
                operands[2]
            } else {
                builder.binary(Equal, result, x)
            };
            pick(builder, is_first, (1 - position) as f64, position as f64)
        }
        _ => return None,
    })
}

impl Scalars for Shadows<'_> {
    fn emit(
        &self,
        builder: &mut Builder,
        statement: Statement<L>,
        is_active: bool,
        shadows: &FxHashMap<Name, Atom>,
    ) -> Option<Atom> {
        let name = statement.key();
        if let Some(bits) = cast(builder.names, &statement, false)
            && let Some(&shadow) = shadows.get(&bits)
        {
            let ty = builder.names.ty(name).element();
            let value = flat(builder, bits.into(), ty);
            let unit = unit(builder, value);
            let change = builder.binary(ChainMultiply, shadow, unit);
            let change = builder.unary(Convert(ty), change);
            // Subtracting a positive zero leaves every float as it is, a negative zero too.
            let zero = builder.binary(Subtract, Scalar::zero(ty), change);
            builder.push(Statement {
                expression: Expression::Scalar(Subtract, vec![value, zero]),
                ..statement
            });
            return None;
        }
        builder.push(statement.clone());
        let Expression::Scalar(operator, operands) = &statement.expression else {
            return None;
        };
        if let Some(x) =
            cast(builder.names, &statement, true).filter(|_| is_active && self.0.contains(name))
        {
            let ty = builder.names.ty(x).element();
            let same = flat(builder, name.into(), ty);
            let (change, unit) = (builder.binary(Subtract, x, same), unit(builder, same));
            let is_undefined = builder.unary(IsNan, change);
            let change = builder.select(is_undefined, Scalar::zero(ty), change);
            let change = builder.unary(Convert(F64), change);
            return Some(builder.binary(Divide, change, unit));
        }
        let mut sum = None;
        for (position, operand) in operands.iter().enumerate().filter(|_| is_active) {
            if let Some(&shadow) = operand.name().and_then(|operand| shadows.get(&operand))
                && let Some(slope) = slope(builder, *operator, operands, name.into(), position)
            {
                let term = builder.binary(ChainMultiply, shadow, slope);
                sum = Some(sum.map_or(term, |sum: Atom| builder.binary(Add, sum, term)));
            }
        }
        sum
    }
}
