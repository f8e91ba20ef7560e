//! Which indices the values in a block depend on.

use super::facts::fact;
use super::scopes::Scopes;
use crate::language::Language;
use crate::tree::{Block, Expression};
use crate::types::{Atom, Name};
use arrc_analyses::{self as analyses, Table, variance::Facts};

/// A statement's results vary with whatever is free in it, and what a loop carries does too.
pub struct Variance(Table<analyses::Name, analyses::Name>);

impl Variance {
    /// `scopes` covers the block. `indices` may be any few names, bound in the block or outside it.
    pub fn of<L: Language>(
        scopes: &Scopes,
        block: &Block<L>,
        indices: impl IntoIterator<Item = Name>,
    ) -> Self {
        let index = indices.into_iter().map(|index| (fact(index),)).collect();
        Self::solve(
            scopes,
            block,
            Facts {
                index,
                ..Facts::default()
            },
        )
    }

    /// For any number of `sources`, which [`Self::varies`] does not tell apart.
    pub fn of_any<L: Language>(
        scopes: &Scopes,
        block: &Block<L>,
        sources: impl IntoIterator<Item = Name>,
    ) -> Self {
        let any = analyses::Name(u32::MAX);
        let flows = sources
            .into_iter()
            .map(|source| (any, fact(source)))
            .collect();
        Self::solve(
            scopes,
            block,
            Facts {
                index: vec![(any,)],
                flows,
                ..Facts::default()
            },
        )
    }

    fn solve<L: Language>(scopes: &Scopes, block: &Block<L>, mut facts: Facts) -> Self {
        block.for_each_statement(&mut |statement| {
            // A counter or an index varies only with itself.
            let carried = match &statement.expression {
                Expression::Loop { form, body, .. } => &body.parameters[form.counters()..],
                _ => &[],
            };
            for &from in scopes.free_in_statement(statement) {
                facts.flows.extend(
                    statement
                        .names
                        .iter()
                        .chain(carried)
                        .map(|&to| (fact(from), fact(to))),
                );
            }
        });
        Self(facts.solve().varies)
    }

    pub fn varies_with(&self, name: Name, index: Name) -> bool {
        self.0.get(fact(name)).contains(&fact(index))
    }

    /// Whether a value varies with any of the indices.
    pub fn varies(&self, value: impl Into<Atom>) -> bool {
        value
            .into()
            .name()
            .is_some_and(|name| !self.0.get(fact(name)).is_empty())
    }
}
