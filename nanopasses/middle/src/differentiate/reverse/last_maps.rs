//! Finds the maps that need not run in the forward sweep.
//!
//! A loss is usually a sum over a batch. No adjoint depends on its terms, and the map of the return sweep runs the
//! body again anyway. So that map gives the terms as well, and the sum is taken after it.
//!
//! ```text
//! let ys = map i { f(i) };  let loss = sum(ys) / n          let ys, dw = map i { f(i), f'(i) / n }
//! let dw = map i { f(i); f'(i) / n }                  =>    let loss = sum(ys) / n
//! ```

use super::super::context::{Builder, L};
use crate::arrays::is_sum;
use arrc_ir::Operator::*;
use arrc_ir::query::{Activity, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashSet;

/// The last maps of the function itself, whose results may be wanted beside the adjoints.
#[derive(Default)]
pub(in super::super) struct Twins {
    maps: FxHashSet<Name>,
    /// The linear statements that lead from them to the function's results.
    tail: Vec<Statement<L>>,
    /// For a name that those maps or the tail bind, at any depth, its twin in the return sweep.
    pub of: Substitution,
    /// The keys of the maps of the return sweep that hold the twins.
    pub hosts: Vec<Name>,
}

fn only_adds(map: &Map<L>) -> bool {
    map.outputs.iter().all(|output| match output {
        Output::Reduce(monoid) => {
            is_sum(monoid)
                && monoid
                    .neutral
                    .iter()
                    .all(|neutral| neutral.name().is_none())
        }
        other => matches!(other, Output::Collect),
    })
}

/// Whether a statement's return sweep needs none of the active values that it reads.
fn is_linear(activity: &Activity, statement: &Statement<L>) -> bool {
    use Expression::*;
    match &statement.expression {
        Scalar(Add | Subtract | Negate, _) => true,
        Scalar(Multiply, operands) => !operands.iter().all(|&operand| activity.is_active(operand)),
        Scalar(Divide, operands) => !activity.is_active(operands[1]),
        Atom(_) | Index { .. } | Transpose { .. } | Reshape(_) | Coerce(_) | Copy(_) => true,
        Map(map) => {
            only_adds(map)
                && map
                    .body
                    .statements
                    .iter()
                    .all(|inner| is_linear(activity, inner))
        }
        _ => false,
    }
}

fn is_nest(statement: &Statement<L>) -> bool {
    let mut repeats = |inner: &Statement<L>| {
        matches!(
            inner.expression,
            Expression::Map(_) | Expression::Loop { .. }
        )
    };
    matches!(&statement.expression, Expression::Map(map) if only_adds(map) && map.body.any(&mut repeats))
}

/// The keys of a block's nests whose results no other statement's return sweep needs.
pub(super) fn last_maps(activity: &Activity, scopes: &Scopes, block: &Block<L>) -> FxHashSet<Name> {
    if !block.statements.iter().any(is_nest) {
        return FxHashSet::default();
    }
    let others = || {
        block
            .statements
            .iter()
            .filter(|statement| !is_linear(activity, statement))
    };
    let read = others()
        .flat_map(|statement| scopes.free_in_statement(statement))
        .copied();
    let needed = keys(scopes.needed_statements(&block.statements, read, &[]));
    keys(others().filter(|statement| is_nest(statement) && !needed.contains(&statement.key())))
}

fn keys<'a>(statements: impl IntoIterator<Item = &'a Statement<L>>) -> FxHashSet<Name> {
    statements.into_iter().map(Statement::key).collect()
}

impl Twins {
    pub(super) fn plan(names: &Names, scopes: &Scopes, function: &Block<L>) -> Self {
        if !function.statements.iter().any(is_nest) {
            return Self::default();
        }
        let maps = last_maps(
            &Activity::of(names, function, &function.parameters, &function.results),
            scopes,
            function,
        );
        let (last, others): (Vec<_>, Vec<_>) = function
            .statements
            .iter()
            .partition(|each| maps.contains(&each.key()));
        let results = last.iter().flat_map(|map| &map.names).copied();
        let apart = keys(scopes.independent_statements(others.iter().copied(), results));
        let tail = others
            .into_iter()
            .filter(|statement| !apart.contains(&statement.key()))
            .cloned()
            .collect();
        Self {
            maps,
            tail,
            ..Self::default()
        }
    }

    pub(super) fn are_wanted_of(&self, statement: &Statement<L>) -> bool {
        self.maps.contains(&statement.key())
    }

    /// Emits the tail, after the return sweep, and gives the function's results.
    pub(super) fn finish(&mut self, builder: &mut Builder, results: &[Atom]) -> Vec<Atom> {
        for statement in &self.tail {
            let copy = self.of.copy_statement(builder.names, statement);
            builder.push(copy);
        }
        self.of.atoms(results)
    }
}
