//! Recognises the operators that have cheaper implementations than their blocks.

use arrc_ir::{query::Scopes, *};

/// An operator on arrays that combines them element by element, as `map2 (+)` does, as its operator on
/// the elements. An operator on scalars is its own. The block shares its names with the original.
pub fn elementwise<L: Language>(names: &Names, operator: &Block<L>) -> Option<Block<L>> {
    let mut indices = Vec::new();
    let mut inner = operator;
    while inner
        .results
        .iter()
        .any(|result| names.type_of(*result).is_array())
    {
        let [
            Statement {
                names: mapped,
                expression: Expression::Map(map),
                ..
            },
        ] = &inner.statements[..]
        else {
            return None;
        };
        let collects = map.outputs.iter().all(|output| *output == Output::Collect);
        if !collects || atoms(mapped) != inner.results {
            return None;
        }
        indices.push(map.index());
        inner = &map.body;
    }
    if indices.is_empty() {
        return Some(operator.clone());
    }
    let own: Vec<Dimension> = indices
        .iter()
        .map(|index| Dimension::At((*index).into()))
        .collect();
    let reads = |operand: &Name| {
        let read = Expression::Index {
            array: *operand,
            slice: own.clone(),
        };
        inner
            .statements
            .iter()
            .find(|statement| statement.expression == read)
            .map(Statement::key)
    };
    let parameters: Vec<Name> = operator
        .parameters
        .iter()
        .map(reads)
        .collect::<Option<_>>()?;
    let statements = inner
        .statements
        .iter()
        .filter(|statement| !parameters.contains(&statement.key()))
        .cloned()
        .collect();
    let scalar = Block {
        parameters,
        statements,
        results: inner.results.clone(),
    };
    let escapes = |name: &Name| indices.contains(name) || operator.parameters.contains(name);
    (!Scopes::of(names, &scalar).free().iter().any(escapes)).then_some(scalar)
}

/// For an operator that applies one primitive to each component, those primitives.
pub fn primitives<L: Language>(operator: &Block<L>) -> Option<Vec<Operator>> {
    let (left, right) = operator.parameters.split_at(operator.results.len());
    let primitive = |((result, left), right): ((&Atom, &Name), &Name)| {
        let statement = operator
            .statements
            .iter()
            .find(|statement| result.name() == Some(statement.key()))?;
        let Expression::Scalar(primitive, operands) = &statement.expression else {
            return None;
        };
        let both = operands.len() == 2
            && [left, right]
                .iter()
                .all(|name| operands.contains(&Atom::Name(**name)));
        (both && primitive.is_commutative() && statement.guards.is_empty()).then_some(*primitive)
    };
    operator
        .results
        .iter()
        .zip(left)
        .zip(right)
        .map(primitive)
        .collect()
}

/// Whether each part of a total can start from its neutral element, even if that is really a first value.
pub fn can_nest(output: &Output<Core>) -> bool {
    use Operator::*;
    let Output::Reduce(Monoid {
        operator, neutral, ..
    }) = output
    else {
        return false;
    };
    let counts_once = |(operator, neutral): (&Operator, &Atom)| match (operator, neutral.constant())
    {
        (Min | Max | And | Or, _) => true,
        (Add | Xor, Some(first)) => first == Scalar::zero(first.ty()),
        (Multiply, Some(first)) => first == Scalar::from_i64(first.ty(), 1),
        _ => false,
    };
    primitives(operator).is_some_and(|operators| operators.iter().zip(neutral).all(counts_once))
}
