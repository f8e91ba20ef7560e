//! The launches that evaluate things at each point of a nest.

use super::{distributor::Distributor, nest::Nest};
use crate::rewrite::{is_trace, launch};
use arrc_ir::*;
use rustc_hash::FxHashMap;

impl Distributor<'_> {
    /// Notes that the arrays hold the values of the names at every point of the nest.
    pub(super) fn expand(
        &mut self,
        names: &mut Names,
        nest: &mut Nest,
        values: &[Name],
        arrays: &[Name],
    ) {
        for (value, array) in values.iter().copied().zip(arrays.iter().copied()) {
            if names.ty(value).accumulator().is_some() {
                self.hold(value, array);
                continue;
            }
            let mut builder = Builder::new(names, Origin::default());
            let read = builder.index(array, &atoms(&nest.indices));
            let expression = if self.facts.is_consumed(value) {
                Expression::Copy(read)
            } else {
                Expression::Atom(read.into())
            };
            builder.bind_to(vec![value], expression);
            nest.define(&[value], builder.finish(), Vec::new());
            nest.stored.insert(value, array);
        }
    }

    /// Runs the pending statements, and stores those of their values that are still needed.
    pub(super) fn flush(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &mut Nest,
        is_needed: impl Fn(Name) -> bool,
    ) {
        if nest.pending.is_empty() {
            return;
        }
        let bound: Vec<Name> = nest
            .pending_statements()
            .flat_map(|statement| statement.names.clone())
            .collect();
        let kept: Vec<Name> = bound
            .iter()
            .copied()
            .filter(|name| is_needed(*name) && builder.names.ty(*name).accumulator().is_none())
            .collect();
        let arrays = self.launch(
            builder,
            nest,
            vec![Output::Collect; kept.len()],
            atoms(&kept),
        );
        bound
            .iter()
            .for_each(|name| _ = nest.positions.remove(name));
        self.expand(builder.names, nest, &kept, &arrays);
    }

    /// Runs the pending statements, and gives the values at every point as arrays that may be shared.
    pub(super) fn arrays(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &mut Nest,
        values: &[Atom],
    ) -> Vec<Name> {
        let mut arrays: FxHashMap<Atom, Name> = FxHashMap::default();
        let mut together = Vec::new();
        for value in values
            .iter()
            .copied()
            .filter(|value| self.held(*value).is_none())
            .collect::<Vec<_>>()
        {
            let ty = builder.names.type_of(value);
            let array = match value.name() {
                _ if arrays.contains_key(&value) || together.contains(&value) => continue,
                Some(name) if let Some((array, guards)) = nest.stored_as(name) => {
                    match guards[..] {
                        [] => array,
                        _ => builder.guarded(&guards, |builder| {
                            builder.bind(
                                "checked",
                                builder.names.ty(array).clone(),
                                Expression::Atom(array.into()),
                            )
                        }),
                    }
                }
                Some(name)
                    if nest.positions.contains_key(&name) || nest.indices.contains(&name) =>
                {
                    if ty.is_scalar() || !nest.pending.is_empty() {
                        together.push(value);
                        continue;
                    }
                    self.by_elements(builder, nest, name)
                }
                // A launch needs a result, and the traces need a launch.
                _ if nest.pending_statements().any(|own| own.any(&mut is_trace)) => {
                    together.push(value);
                    continue;
                }
                _ => builder.replicate(&nest.space, value),
            };
            arrays.insert(value, array);
        }
        let launched = self.launch(
            builder,
            nest,
            vec![Output::Collect; together.len()],
            together.clone(),
        );
        arrays.extend(together.into_iter().zip(launched));
        values
            .iter()
            .filter_map(|value| self.held(*value).or(arrays.get(value).copied()))
            .collect()
    }

    /// As [`Self::arrays`], but the arrays alias nothing. Simplification drops the copies that protect nothing.
    pub(super) fn fresh_arrays(
        &mut self,
        builder: &mut Builder<Kernels>,
        nest: &mut Nest,
        values: &[Atom],
    ) -> Vec<Name> {
        let arrays = self.arrays(builder, nest, values);
        let fresh = |array: Name| match builder.names.ty(array).clone() {
            ty if ty.is_array() => builder.bind(
                builder.names.hint(array).clone(),
                ty,
                Expression::Copy(array),
            ),
            _ => array,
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
        inner.define(
            &[element],
            builder.leave(Vec::new(), Vec::new()).statements,
            vec![array],
        );
        self.launch(
            builder,
            &mut inner,
            vec![Output::Collect],
            vec![element.into()],
        )[0]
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
        let lent: Vec<(Name, Name)> = outside
            .into_iter()
            .filter_map(|name| Some((name, self.held(name.into())?)))
            .collect();
        builder.enter();
        // A read of a stored value is newer than the recipes that use the value, but needs nothing itself.
        let (reads, others): (Vec<usize>, Vec<usize>) = chosen
            .into_iter()
            .partition(|position| nest.recipes[*position].needs.is_empty());
        for position in reads.into_iter().chain(others) {
            let guards = if nest.pending.binary_search(&position).is_ok() {
                &nest.guards[..]
            } else {
                &[]
            };
            builder.guarded(guards, |builder| {
                builder.extend(nest.recipes[position].statements.iter().cloned())
            });
        }
        let tie = |builder: &mut Builder<Kernels>, result: Atom| {
            builder
                .bind(
                    "checked",
                    builder.names.type_of(result),
                    Expression::Atom(result),
                )
                .into()
        };
        let mut results = match &nest.guards[..] {
            [] => results,
            guards => builder.guarded(guards, |builder| {
                results.iter().map(|result| tie(builder, *result)).collect()
            }),
        };
        let given: usize = outputs.iter().map(Output::gives).sum();
        for (inner, host) in &lent {
            let bound = nest
                .pending_statements()
                .flat_map(|statement| &statement.names);
            let last = bound
                .filter(|name| self.held((**name).into()) == Some(*host))
                .last();
            results.push((*last.unwrap_or(inner)).into());
            outputs.push(Output::Accumulator(*host));
        }
        let parameters = nest
            .indices
            .iter()
            .copied()
            .chain(lent.iter().map(|(inner, _)| *inner))
            .collect();
        let body = builder.leave(parameters, results).renamed(builder.names);
        nest.pending.clear();
        let mut launched = launch(
            builder,
            Map {
                space: nest.space.clone(),
                body,
                outputs,
                parallelism: Parallelism::Any,
            },
        );
        lent.iter()
            .zip(launched.drain(given..))
            .for_each(|((inner, _), current)| self.hold(*inner, current));
        launched
    }
}
