//! Recognises matrix products.

use crate::operators::primitives;
use arrc_ir::*;

/// A map that is a matrix product and nothing else, in the form that `separate-products` writes.
pub struct Product {
    pub factors: [Name; 2],
    /// Whether 0 times anything is 0.
    pub absorbs: bool,
}

/// The map that is a body's only statement and only result, of a map that only collects.
pub fn only_inner<L: Language>(outer: &Map<L>) -> Option<&Map<L>> {
    let ([statement], [Output::Collect]) = (&outer.body.statements[..], &outer.outputs[..]) else {
        return None;
    };
    statement
        .expression
        .as_map()
        .filter(|_| outer.body.results == atoms(&statement.names))
}

/// If the output at this position is a sum of products of floats: the operator, and its operands.
pub fn summed_product<L: Language>(map: &Map<L>, position: usize) -> Option<(Operator, [Name; 2])> {
    let (Output::Reduce(monoid), taken, _) = map.shares().nth(position)? else {
        return None;
    };
    let [Atom::Constant(zero)] = monoid.neutral[..] else {
        return None;
    };
    let is_sum = matches!(zero.ty(), ScalarType::F32 | ScalarType::F64)
        && zero.bits() == 0
        && primitives(&monoid.operator)? == [Operator::Add];
    let term = map
        .body
        .statements
        .iter()
        .find(|statement| is_sum && map.body.results[taken.start] == statement.key().into())?;
    match &term.expression {
        Expression::Scalar(operator @ (Operator::Multiply | Operator::ChainMultiply), operands) => {
            Some((*operator, [operands[0].name()?, operands[1].name()?]))
        }
        _ => None,
    }
}

impl Product {
    pub fn of<L: Language>(names: &Names, rows: &Map<L>) -> Option<Self> {
        let columns = only_inner(rows)?;
        let sum = only_inner(columns).filter(|sum| sum.outputs.len() == 1)?;
        let ((operator, operands), [left, right, _]) =
            (summed_product(sum, 0)?, &sum.body.statements[..])
        else {
            return None;
        };
        let factor = |read: &Statement<L>, maps: [&Map<L>; 2]| match &read.expression {
            Expression::Index { array, slice }
                if *slice == maps.map(|map| Dimension::At(map.index().into())) =>
            {
                (names.shape(*array) == maps.map(Map::width)).then_some(*array)
            }
            _ => None,
        };
        let factors = [factor(left, [rows, sum])?, factor(right, [sum, columns])?];
        (operands == [left.key(), right.key()]).then_some(Self {
            factors,
            absorbs: operator == Operator::ChainMultiply,
        })
    }
}
