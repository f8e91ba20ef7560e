//! The scalar identities that need nothing but an operation's own operands. Whatever writes code shares them.

use crate::{Operator, Operator::*, Scalar, ScalarType};

/// Whether derivatives remain to be taken of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slopes {
    Kept,
    Ignored,
}

/// The result of an operator at a type, if it is evident. Each identity holds for every input: floats keep
/// their NaNs and signed zeros, and integers wrap. The only bit of a `bool` makes `true` the number -1.
pub fn identity<V: Copy + PartialEq + From<Scalar>>(
    operator: Operator,
    ty: ScalarType,
    operands: &[V],
    constant: impl Fn(V) -> Option<Scalar>,
    slopes: Slopes,
) -> Option<V> {
    if let Some(constants) = operands
        .iter()
        .map(|&operand| constant(operand))
        .collect::<Option<Vec<_>>>()
    {
        return Some(operator.apply(&constants).into());
    }
    let is = |operand: V, number| {
        constant(operand).is_some_and(|value| value == Scalar::from_i64(value.ty(), number))
    };
    let (x, y) = match *operands {
        [x] => return (operator == Convert(ty) || operator == Bitcast(ty)).then_some(x),
        [x, y, condition] if operator == Select && (x == y || is(condition, -1)) => return Some(x),
        [_, y, condition] if operator == Select && is(condition, 0) => return Some(y),
        [x, y] if operator.is_commutative() && constant(x).is_some() => (y, x),
        [x, y] => (x, y),
        _ => return None,
    };
    let (zero, keeps_slopes) = (V::from(Scalar::zero(ty)), slopes == Slopes::Kept);
    Some(match operator {
        Multiply | ChainMultiply | Divide | Quotient | Power if is(y, 1) => x,
        Subtract if is(y, 0) => x,
        ChainMultiply if constant(y).and_then(Scalar::float) == Some(0.0) => zero,
        _ if ty.is_float() => return None,
        // A bitwise operator has no slope, and its operand has. A remainder has its dividend's.
        And | Or | Xor | ShiftRightLogical | Modulo | Remainder
            if keeps_slopes && ty != ScalarType::Bool =>
        {
            return None;
        }
        Add | Or | Xor | ShiftLeft | ShiftRight | ShiftRightLogical if is(y, 0) => x,
        Multiply | And if is(y, 0) => zero,
        Modulo | Remainder if is(y, 1) => zero,
        And if is(y, -1) => x,
        Or if is(y, -1) => y,
        And | Or | Min | Max if x == y => x,
        Subtract | Xor if x == y => zero,
        Equal | LessEqual if x == y => Scalar::from(true).into(),
        NotEqual | Less if x == y => Scalar::from(false).into(),
        Equal if ty == ScalarType::Bool && is(y, -1) => x,
        _ => return None,
    })
}
