//! Rules for maps and regions of accumulators: an output that is known need not be computed.

use super::drop_dead_code::{retain, retain_outputs};
use super::rewriter::Rewriter;
use crate::arrays::elementwise_operators;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

impl<L: Language> Rewriter<'_, L> {
    /// A map that collects an invariant, its index, or the rows of an array, need not run for that.
    /// Nor need it collect a value twice: this gives each such name with the one that it repeats.
    pub fn drop_known_outputs(&mut self, statement: &mut Statement<L>) -> Vec<(Name, Name)> {
        let Expression::Map(map) = &mut statement.expression else { return Vec::new() };
        let binders = map.body.statements.iter().flat_map(|inner| inner.names.iter().map(move |&name| (name, inner)));
        let inside: FxHashMap<Name, &Statement<L>> = binders.collect();
        let is_outer = |atom: Atom| {
            atom.name().is_none_or(|name| !inside.contains_key(&name) && !map.body.parameters.contains(&name))
        };
        let (mut collected, mut repeats) = (FxHashMap::default(), Vec::new());
        let (mut dropped, mut lent) = (FxHashSet::default(), map.accumulators().iter());
        for (output, taken, given) in map.shares() {
            let (Some(&name), Some(&value)) = (statement.names.get(given.start), map.body.results.get(taken.start))
            else {
                continue;
            };
            let source = value
                .name()
                .and_then(|name| inside.get(&name))
                .filter(|inner| inner.guards.iter().all(|&guard| is_outer(guard.into())));
            let (value, mut guards) = match source {
                Some(Statement { expression: Expression::Atom(value), guards, .. }) => (*value, guards.clone()),
                _ => (value, Vec::new()),
            };
            let earlier = matches!(output, Output::Collect).then(|| {
                let key = map.body.results[taken.start]
                    .name()
                    .and_then(|name| inside.get(&name))
                    .filter(|inner| matches!(inner.expression, Expression::Atom(_)));
                *collected
                    .entry(key.map_or((Expression::Atom(value), &[][..]), |inner| {
                        (inner.expression.clone(), &inner.guards[..])
                    }))
                    .or_insert(name)
            });
            let expression = match (output, source) {
                (Output::Accumulator(accumulator), _)
                    if lent.next().is_some_and(|&parameter| map.body.results[taken.start] == parameter.into()) =>
                {
                    Expression::Atom((*accumulator).into())
                }
                // A conjunction of truths is what a witness becomes once its checks are proved or hoisted.
                (Output::Reduce(monoid), _)
                    if is_outer(value)
                        && self.resolve(value) == true.into()
                        && map.space.len() == 1
                        && monoid.neutral == [true.into()]
                        && elementwise_operators(monoid).is_some_and(|operators| operators == [Operator::And]) =>
                {
                    Expression::Atom(value)
                }
                (Output::Collect, _) if is_outer(value) => Expression::Replicate(value),
                (Output::Collect, _) if value == map.index().into() => {
                    Expression::Iota { start: 0.into(), step: 1.into() }
                }
                (
                    Output::Collect,
                    Some(Statement { expression: Expression::Index { array, slice }, guards: its_guards, .. }),
                ) if is_outer((*array).into())
                    && self.names.ty(*array) == self.names.ty(name)
                    && *slice == Dimension::prefix(&[map.index().into()], self.names.shape(*array)) =>
                {
                    guards.extend(its_guards);
                    Expression::Copy(*array)
                }
                _ => {
                    if let Some(earlier) = earlier.filter(|&earlier| earlier != name) {
                        repeats.push((name, earlier));
                        dropped.insert(name);
                    }
                    continue;
                }
            };
            guards.extend(&statement.guards);
            self.emit(name, expression, &guards);
            dropped.insert(name);
        }
        if !dropped.is_empty() {
            self.changed = true;
            retain_outputs(map, &mut statement.names, &|name| !dropped.contains(&name));
        }
        repeats
    }

    /// An accumulator that comes back as it went in leaves its arrays as they were.
    pub fn drop_idle_targets(&mut self, statement: &mut Statement<L>) {
        let Expression::WithAccumulators { targets, body } = &mut statement.expression else { return };
        let keep: Vec<bool> =
            body.parameters.iter().zip(&body.results).map(|(&parameter, &result)| result != parameter.into()).collect();
        let arrays: Vec<(Name, bool)> = targets
            .iter()
            .zip(&keep)
            .flat_map(|(target, &keep)| target.arrays.iter().map(move |&array| (array, keep)))
            .collect();
        for (&name, &(array, _)) in statement.names.iter().zip(&arrays).filter(|(_, (_, keep))| !keep) {
            self.replace(name, array.into(), &statement.guards);
            self.changed = true;
        }
        retain(&mut statement.names, &arrays.iter().map(|&(_, keep)| keep).collect::<Vec<_>>());
        retain(&mut body.parameters, &keep);
        retain(&mut body.results, &keep);
        retain(targets, &keep);
    }
}
