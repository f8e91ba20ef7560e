//! Recognises the operators that have cheaper implementations than a call.

use arrc_ir::{query::Scopes, *};

/// Whether an output is a reduction or a scan.
pub fn combines<L: Language>(output: &Output<L>) -> bool {
    matches!(output, Output::Reduce(_) | Output::Scan(_))
}

/// An operator on arrays that combines them element by element, as `map2 (+)` does, as its operator on
/// the elements. An operator on scalars is its own. The block shares its names with the original.
pub fn elementwise<L: Language>(names: &Names, operator: &Block<L>) -> Option<Block<L>> {
    let mut indices = Vec::new();
    let mut inner = operator;
    while inner.results.iter().any(|result| names.type_of(*result).is_array()) {
        let [Statement { names: mapped, expression: Expression::Map(map), .. }] = &inner.statements[..] else {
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
    let own: Vec<Dimension> = indices.iter().map(|index| Dimension::At((*index).into())).collect();
    let reads = |operand: &Name| {
        let read = Expression::Index { array: *operand, slice: own.clone() };
        inner.statements.iter().find(|statement| statement.expression == read).map(Statement::key)
    };
    let parameters: Vec<Name> = operator.parameters.iter().map(reads).collect::<Option<_>>()?;
    let statements =
        inner.statements.iter().filter(|statement| !parameters.contains(&statement.key())).cloned().collect();
    let scalar = Block { parameters, statements, results: inner.results.clone() };
    let escapes = |name: &Name| indices.contains(name) || operator.parameters.contains(name);
    (!Scopes::of(names, &scalar).free().iter().any(escapes)).then_some(scalar)
}

/// For an operator that applies one primitive to each component, those primitives.
pub fn primitives<L: Language>(operator: &Block<L>) -> Option<Vec<Operator>> {
    let (left, right) = operator.parameters.split_at(operator.results.len());
    let primitive = |((result, left), right): ((&Atom, &Name), &Name)| {
        let statement = operator.statements.iter().find(|statement| result.name() == Some(statement.key()))?;
        let Expression::Scalar(primitive, operands) = &statement.expression else { return None };
        let both = operands.len() == 2 && [left, right].iter().all(|name| operands.contains(&Atom::Name(**name)));
        (both && primitive.is_commutative() && statement.guards.is_empty()).then_some(*primitive)
    };
    operator.results.iter().zip(left).zip(right).map(primitive).collect()
}

/// Whether WGSL's atomics apply the primitive at this type with no retries.
pub fn is_native_atomic(primitive: Operator, ty: ScalarType) -> bool {
    use Operator::*;
    ty.is_integer()
        && match primitive {
            Add | And | Or | Xor => ty.bytes() >= 4,
            Min | Max => ty == ScalarType::U32,
            _ => false,
        }
}

/// How the threads of a launch combine their updates into shared arrays.
#[derive(Clone, Debug)]
pub enum Strategy<L: Language> {
    /// A value is one word or one bit, so whichever store comes last leaves a whole one.
    Overwrite,
    /// A value shares its word with others, and takes a compare-exchange loop to store whole.
    Replace,
    /// A value has several words, so the threads that would write one place first elect one of themselves.
    Claim,
    /// One primitive for each array: a native atomic, or else a compare-exchange loop.
    Primitives(Vec<Operator>),
    /// A compare-exchange loop around this operator on one word.
    Exchange(Block<L>),
    /// No single atomic covers the value, so updates are logged and a second kernel applies them.
    Log,
}

impl<L: Language> Strategy<L> {
    pub fn of(names: &Names, target: &Target<L>) -> Self {
        let types: Vec<ScalarType> = target.arrays.iter().map(|array| names.ty(*array).element()).collect();
        let Some(monoid) = &target.combine else {
            return match (&types[..], names.ty(target.arrays[0]).rank() == target.rank) {
                ([ty], true) if ty.bytes() == 4 || *ty == ScalarType::Bool => Self::Overwrite,
                ([ty], true) if ty.bytes() < 4 => Self::Replace,
                _ => Self::Claim,
            };
        };
        let Some(operator) = elementwise(names, &monoid.operator) else {
            return Self::Log;
        };
        let fits = |(primitive, ty): (&Operator, &ScalarType)| ty.bytes() <= 4 || is_native_atomic(*primitive, *ty);
        match (primitives(&operator), &types[..]) {
            (Some(primitives), _) if primitives.iter().zip(&types).all(fits) => Self::Primitives(primitives),
            (_, [ty]) if ty.bytes() <= 4 => Self::Exchange(operator),
            _ => Self::Log,
        }
    }
}
