//! A nest of maps, and the launches that evaluate things at each of its points.
//!
//! The nest holds a recipe for every name that exists inside it: the original statement, or a read from
//! the array that an earlier launch stored. A launch is a renamed copy of the recipes that it needs. No
//! launch consumes a stored array, so a recipe stays good however many launches use it.

use super::{Distributor, layout::Facts};
use crate::rewrite::launch;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{collections::BTreeSet, rc::Rc};

#[derive(Clone, Default)]
pub struct Nest {
    pub indices: Vec<Name>,
    pub space: Vec<Atom>,
    /// In an order in which they can be evaluated.
    recipes: Vec<Rc<Recipe>>,
    positions: FxHashMap<Name, usize>,
    /// The recipes that have not run yet, and must run in the next launch and no other.
    pending: Vec<usize>,
    /// The tokens that guard the statements around this block.
    guards: Vec<Name>,
    /// The arrays that hold a name's value at every point of this very nest.
    stored: FxHashMap<Name, Name>,
    /// The stored arrays that this block allocated and may give away.
    owned: FxHashSet<Name>,
}

struct Recipe {
    statements: Vec<Statement<Kernels>>,
    needs: Vec<Name>,
}

impl Nest {
    /// The nest for a block inside this one's.
    pub fn guarded(&self, guards: &[Name]) -> Self {
        Self { guards: [&self.guards, guards].concat(), owned: FxHashSet::default(), ..self.clone() }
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
        self.define(&statement.names, vec![statement.clone()], facts.scopes.free_in_statement(statement).to_vec());
    }

    fn define(&mut self, names: &[Name], statements: Vec<Statement<Kernels>>, needs: Vec<Name>) {
        self.positions.extend(names.iter().map(|name| (*name, self.recipes.len())));
        self.recipes.push(Rc::new(Recipe { statements, needs }));
    }

    fn pending_statements(&self) -> impl Iterator<Item = &Statement<Kernels>> {
        self.pending.iter().flat_map(|position| &self.recipes[*position].statements)
    }

    /// The recipes that the pending statements and these names need, and the names that have none.
    fn closure(&self, wanted: impl Iterator<Item = Name>) -> (BTreeSet<usize>, BTreeSet<Name>) {
        let (mut chosen, mut outside) = (BTreeSet::new(), BTreeSet::new());
        let mut queue: Vec<Name> =
            wanted.chain(self.pending_statements().map(Statement::key)).chain(self.guards.iter().copied()).collect();
        while let Some(name) = queue.pop() {
            match self.positions.get(&name) {
                Some(position) if chosen.insert(*position) => queue.extend(&self.recipes[*position].needs),
                Some(_) => {}
                None => _ = outside.insert(name),
            }
        }
        (chosen, outside)
    }
}

impl Distributor<'_> {
    /// Notes that the arrays hold the values of the names at every point of the nest.
    pub(super) fn expand(&mut self, names: &mut Names, nest: &mut Nest, values: &[Name], arrays: &[Name], owned: bool) {
        for (value, array) in values.iter().copied().zip(arrays.iter().copied()) {
            if names.ty(value).accumulator().is_some() {
                self.hold(names, array);
                continue;
            }
            let mut builder = Builder::new(names, Origin::default());
            let read = builder.index(array, &atoms(&nest.indices));
            let expression =
                if self.facts.is_consumed(value) { Expression::Copy(read) } else { Expression::Atom(read.into()) };
            builder.bind_to(vec![value], expression);
            nest.define(&[value], builder.finish(), Vec::new());
            nest.stored.insert(value, array);
            nest.owned.extend(owned.then_some(array));
        }
    }

    /// Runs the pending statements, and stores those of their values that are still needed.
    pub(super) fn flush(&mut self, builder: &mut Builder<Kernels>, nest: &mut Nest, is_needed: impl Fn(Name) -> bool) {
        if nest.pending.is_empty() {
            return;
        }
        let bound: Vec<Name> = nest.pending_statements().flat_map(|statement| statement.names.clone()).collect();
        let kept: Vec<Name> = bound
            .iter()
            .copied()
            .filter(|name| is_needed(*name) && builder.names.ty(*name).accumulator().is_none())
            .collect();
        let arrays = self.launch(builder, nest, vec![Output::Collect; kept.len()], atoms(&kept));
        bound.iter().for_each(|name| _ = nest.positions.remove(name));
        self.expand(builder.names, nest, &kept, &arrays, true);
    }

    /// Runs the pending statements, and gives the values at every point as arrays that may be shared.
    pub(super) fn arrays(&mut self, builder: &mut Builder<Kernels>, nest: &mut Nest, values: &[Atom]) -> Vec<Name> {
        let mut arrays: FxHashMap<Atom, Name> = FxHashMap::default();
        let mut together = Vec::new();
        for value in
            values.iter().copied().filter(|value| self.held(builder.names, *value).is_none()).collect::<Vec<_>>()
        {
            let ty = builder.names.type_of(value);
            let array = match value.name() {
                _ if arrays.contains_key(&value) || together.contains(&value) => continue,
                Some(name) if nest.stored.contains_key(&name) => nest.stored[&name],
                Some(name) if nest.positions.contains_key(&name) || nest.indices.contains(&name) => {
                    if ty.is_scalar() || !nest.pending.is_empty() {
                        together.push(value);
                        continue;
                    }
                    self.by_elements(builder, nest, name)
                }
                _ => builder.replicate(&nest.space, value),
            };
            nest.owned.extend(value.name().is_none_or(|name| !nest.stored.contains_key(&name)).then_some(array));
            arrays.insert(value, array);
        }
        let launched = self.launch(builder, nest, vec![Output::Collect; together.len()], together.clone());
        nest.owned.extend(&launched);
        arrays.extend(together.into_iter().zip(launched));
        values.iter().filter_map(|value| self.held(builder.names, *value).or(arrays.get(value).copied())).collect()
    }

    /// As [`Self::arrays`], but the arrays alias nothing.
    pub(super) fn fresh_arrays(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &mut Nest,
        values: &[Atom],
    ) -> Vec<Name> {
        let arrays = self.arrays(builder, nest, values);
        let fresh = |array: Name| {
            if nest.owned.remove(&array) { array } else { builder.copy(array.into()).name().unwrap_or(array) }
        };
        arrays.into_iter().map(fresh).collect()
    }

    /// Stores an array that is cheap to recompute, with a thread for each element.
    fn by_elements(&mut self, builder: &mut Builder<Kernels>, nest: &Nest, array: Name) -> Name {
        let mut inner = nest.guarded(&[]);
        for size in builder.names.shape(array).to_vec() {
            inner = inner.inside(builder.names.fresh("i", Type::SIZE), size);
        }
        builder.enter();
        let element = builder.index(array, &atoms(&inner.indices[nest.indices.len()..]));
        inner.define(&[element], builder.leave(Vec::new(), Vec::new()).statements, vec![array]);
        self.launch(builder, &mut inner, vec![Output::Collect], vec![element.into()])[0]
    }

    /// Launches the pending statements and whatever else the results need, and gives what the outputs give.
    pub(super) fn launch(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &mut Nest,
        mut outputs: Vec<Output<Kernels>>,
        results: Vec<Atom>,
    ) -> Vec<Name> {
        let (chosen, outside) = nest.closure(results.iter().filter_map(|result| result.name()));
        let lent: Vec<(Name, Name)> =
            outside.into_iter().filter_map(|name| Some((name, self.held(builder.names, name.into())?))).collect();
        builder.enter();
        // A read of a stored value is newer than the recipes that use the value, but needs nothing itself.
        let (reads, others): (Vec<usize>, Vec<usize>) =
            chosen.into_iter().partition(|position| nest.recipes[*position].needs.is_empty());
        for position in reads.into_iter().chain(others) {
            let guards = if nest.pending.binary_search(&position).is_ok() { &nest.guards[..] } else { &[] };
            builder.guarded(guards, |builder| builder.extend(nest.recipes[position].statements.iter().cloned()));
        }
        let tie = |builder: &mut Builder<Kernels>, result: Atom| {
            builder.bind("checked", builder.names.type_of(result), Expression::Atom(result)).into()
        };
        let mut results = match &nest.guards[..] {
            [] => results,
            guards => builder.guarded(guards, |builder| results.iter().map(|result| tie(builder, *result)).collect()),
        };
        let given: usize = outputs.iter().map(Output::gives).sum();
        for (inner, host) in &lent {
            let bound = nest.pending_statements().flat_map(|statement| &statement.names);
            let last = bound.filter(|name| self.held(builder.names, (**name).into()) == Some(*host)).last();
            results.push((*last.unwrap_or(inner)).into());
            outputs.push(Output::Accumulator(*host));
        }
        let parameters = nest.indices.iter().copied().chain(lent.iter().map(|(inner, _)| *inner)).collect();
        let body = builder.leave(parameters, results).renamed(builder.names);
        nest.pending.clear();
        let mut launched =
            launch(builder, Map { space: nest.space.clone(), body, outputs, parallelism: Parallelism::Any });
        launched.drain(given..).for_each(|accumulator| self.hold(builder.names, accumulator));
        launched
    }
}
