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

/// The term, if the output at this position is a sum of `f32`s or `f64`s.
pub fn float_sum<L: Language>(map: &Map<L>, position: usize) -> Option<Atom> {
    let (Output::Reduce(monoid), taken, _) = map.shares().nth(position)? else {
        return None;
    };
    let [Atom::Constant(zero)] = monoid.neutral[..] else {
        return None;
    };
    let is_sum = matches!(zero.ty(), ScalarType::F32 | ScalarType::F64)
        && zero.bits() == 0
        && primitives(&monoid.operator)? == [Operator::Add];
    is_sum.then(|| map.body.results[taken.start])
}

impl Product {
    pub fn of<L: Language>(names: &Names, rows: &Map<L>) -> Option<Self> {
        let columns = only_inner(rows)?;
        let sum = only_inner(columns).filter(|sum| sum.outputs.len() == 1)?;
        let [left, right, term] = &sum.body.statements[..] else {
            return None;
        };
        let Expression::Scalar(operator @ (Operator::Multiply | Operator::ChainMultiply), operands) =
            &term.expression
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
        (*operands == atoms(&[left.key(), right.key()]) && float_sum(sum, 0)? == term.key().into())
            .then_some(Self {
                factors,
                absorbs: *operator == Operator::ChainMultiply,
            })
    }
}
