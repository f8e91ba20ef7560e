//! A nest of maps.
//!
//! The nest holds a recipe for every name that exists inside it: the original statement, or a read from
//! the array that an earlier launch stored. A launch is a renamed copy of the recipes that it needs. No
//! launch consumes a stored array, so a recipe stays good however many launches use it.

use super::facts::Facts;
use arrc_analyses::{self as analyses, liveness};
use arrc_ir::*;
use rustc_hash::FxHashMap;
use std::{collections::BTreeSet, rc::Rc};

#[derive(Clone, Default)]
pub struct Nest {
    pub indices: Vec<Name>,
    pub space: Vec<Atom>,
    /// In an order in which they can be evaluated.
    pub recipes: Vec<Rc<Recipe>>,
    pub positions: FxHashMap<Name, usize>,
    /// The recipes that have not run yet, and must run in the next launch and no other.
    pub pending: Vec<usize>,
    /// The tokens that guard the statements around this block.
    pub guards: Vec<Name>,
    /// The arrays that hold a name's value at every point of this very nest.
    pub stored: FxHashMap<Name, Name>,
}

pub struct Recipe {
    pub statements: Vec<Statement<Kernels>>,
    pub needs: Vec<Name>,
}

impl Nest {
    /// The nest for a block inside this one's.
    pub fn guarded(&self, guards: &[Name]) -> Self {
        Self {
            guards: [&self.guards, guards].concat(),
            ..self.clone()
        }
    }

    pub fn inside(&self, index: Name, width: Atom) -> Self {
        let mut nest = self.guarded(&[]);
        nest.indices.push(index);
        nest.space.push(width);
        nest.stored.clear();
        nest
    }

    pub fn add(&mut self, facts: &Facts, statement: &Statement<Kernels>, pending: bool) {
        if pending {
            self.pending.push(self.recipes.len());
        }
        self.define(
            &statement.names,
            vec![statement.clone()],
            facts.function.scopes.free_in_statement(statement).to_vec(),
        );
    }

    pub fn define(
        &mut self,
        names: &[Name],
        statements: Vec<Statement<Kernels>>,
        needs: Vec<Name>,
    ) {
        self.positions
            .extend(names.iter().map(|name| (*name, self.recipes.len())));
        self.recipes.push(Rc::new(Recipe { statements, needs }));
    }

    /// The array that holds a name's values, perhaps under other names, and the host's checks that those wait for.
    pub fn stored_as(&self, mut name: Name) -> Option<(Name, Vec<Name>)> {
        let mut guards = Vec::new();
        while !self.stored.contains_key(&name) {
            let [statement] = &self.recipes[*self.positions.get(&name)?].statements[..] else {
                return None;
            };
            let Expression::Atom(Atom::Name(other)) = statement.expression else {
                return None;
            };
            guards.extend(&statement.guards);
            name = other;
        }
        guards
            .iter()
            .all(|guard| !self.positions.contains_key(guard))
            .then(|| (self.stored[&name], guards))
    }

    pub fn pending_statements(&self) -> impl Iterator<Item = &Statement<Kernels>> {
        self.pending
            .iter()
            .flat_map(|position| &self.recipes[*position].statements)
    }

    /// The recipes that the pending statements and these names need, and the names that have none.
    pub fn closure(&self, wanted: impl Iterator<Item = Name>) -> (BTreeSet<usize>, BTreeSet<Name>) {
        let fact = |name: Name| analyses::Name(name.0);
        let wanted = wanted
            .chain(self.pending_statements().map(Statement::key))
            .chain(self.guards.iter().copied());
        let requires = self.positions.iter().flat_map(|(&name, &position)| {
            self.recipes[position]
                .needs
                .iter()
                .map(move |&need| (fact(name), fact(need)))
        });
        let needed: Vec<Name> = liveness::needed(wanted.map(fact), requires.collect())
            .into_iter()
            .map(|name| Name(name.0))
            .collect();
        let chosen = needed
            .iter()
            .filter_map(|name| self.positions.get(name).copied())
            .collect();
        let outside = needed
            .into_iter()
            .filter(|name| !self.positions.contains_key(name))
            .collect();
        (chosen, outside)
    }
}
