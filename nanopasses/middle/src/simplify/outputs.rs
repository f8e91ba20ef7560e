//! Rules for maps and regions of accumulators: an output that is known need not be computed.

use super::drop_dead_code::{retain, retain_outputs};
use super::indexing::proper_sizes;
use super::rewriter::Rewriter;
use crate::arrays::{elementwise_operators, is_sum};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

impl<L: Language> Rewriter<'_, L> {
    /// A map that collects an invariant, its index, or the rows of an array, need not run for that.
    /// Nor need it collect a value twice: this gives each such name with what binds it after the map.
    pub fn drop_known_outputs(
        &mut self,
        statement: &mut Statement<L>,
    ) -> Vec<(Name, Expression<L>)> {
        let Expression::Map(map) = &mut statement.expression else {
            return Vec::new();
        };
        // With no output left, a map would go, and its traces with it.
        if (map.body).any(&mut |inner| matches!(inner.expression, Expression::Trace { .. })) {
            return Vec::new();
        }
        let binders = map
            .body
            .statements
            .iter()
            .flat_map(|inner| inner.names.iter().map(move |&name| (name, inner)));
        let inside: FxHashMap<Name, &Statement<L>> = binders.collect();
        let is_outer = |atom: Atom| {
            atom.name().is_none_or(|name| {
                !inside.contains_key(&name) && !map.body.parameters.contains(&name)
            })
        };
        let (mut collected, mut repeats) = (FxHashMap::default(), Vec::new());
        let (mut dropped, mut lent) = (FxHashSet::default(), map.accumulators().iter());
        for (output, taken, given) in map.shares() {
            let (Some(&name), Some(&value)) = (
                statement.names.get(given.start),
                map.body.results.get(taken.start),
            ) else {
                continue;
            };
            let source = value
                .name()
                .and_then(|name| inside.get(&name))
                .filter(|inner| inner.guards.iter().all(|&guard| is_outer(guard.into())));
            let (value, mut guards) = match source {
                Some(Statement {
                    expression: Expression::Atom(value),
                    guards,
                    ..
                }) => (*value, guards.clone()),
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
                    if lent.next().is_some_and(|&parameter| {
                        map.body.results[taken.start] == parameter.into()
                    }) =>
                {
                    Expression::Atom((*accumulator).into())
                }
                // A conjunction of truths is what a witness becomes once its checks are proved or hoisted.
                (Output::Reduce(monoid), _)
                    if is_outer(value)
                        && self.resolve(value) == true.into()
                        && map.space.len() == 1
                        && monoid.neutral == [true.into()]
                        && elementwise_operators(monoid)
                            .is_some_and(|operators| operators == [Operator::And]) =>
                {
                    Expression::Atom(value)
                }
                (Output::Collect, _) if is_outer(value) => Expression::Replicate(value),
                (Output::Collect, _) if value == map.index().into() => Expression::Iota {
                    start: 0.into(),
                    step: 1.into(),
                },
                (
                    Output::Collect,
                    Some(Statement {
                        expression: Expression::Index { array, slice },
                        guards: its_guards,
                        ..
                    }),
                ) if is_outer((*array).into())
                    && self.names.ty(*array) == self.names.ty(name)
                    && *slice
                        == Dimension::prefix(&[map.index().into()], self.names.shape(*array)) =>
                {
                    guards.extend(its_guards);
                    Expression::Copy(*array)
                }
                (
                    Output::Collect,
                    Some(Statement {
                        expression: Expression::Index { array, slice },
                        guards: its_guards,
                        ..
                    }),
                ) if L::Launches::OPEN.is_none()
                    && is_outer((*array).into())
                    && let [fixed @ .., last] = &slice[..]
                    && *last == Dimension::At(map.index().into())
                    && self.names.shape(*array)[fixed.len()] == map.width()
                    && fixed.iter().all(
                        |dimension| matches!(*dimension, Dimension::At(at) if is_outer(at)),
                    ) =>
                {
                    let (row, slice) = (
                        self.names.fresh_like(name),
                        [fixed, &[Dimension::all(map.width())]].concat(),
                    );
                    guards.extend(its_guards.iter().chain(&statement.guards));
                    self.emit(
                        row,
                        Expression::Index {
                            array: *array,
                            slice,
                        },
                        &guards,
                    );
                    Expression::Copy(row)
                }
                _ => {
                    if let Some(earlier) = earlier.filter(|&earlier| earlier != name) {
                        repeats.push((name, Expression::Copy(earlier)));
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

    /// A map of width 1 that collects or sums is its body.
    pub fn run_single_point(&mut self, statement: &mut Statement<L>) -> bool {
        let Expression::Map(map) = &mut statement.expression else {
            return false;
        };
        let is_simple = |output: &Output<L>| match output {
            Output::Reduce(monoid) => {
                monoid
                    .neutral
                    .iter()
                    .all(|neutral| neutral.name().is_none())
                    && is_sum(monoid)
            }
            other => matches!(other, Output::Collect | Output::Accumulator(_)),
        };
        if map.width() != 1.into()
            || L::Launches::OPEN.is_some()
            || !map.outputs.iter().all(is_simple)
        {
            return false;
        }
        self.replace(map.index(), 0.into(), &[]);
        let (mut lent, mut builder) = (
            map.accumulators().iter(),
            Builder::new(self.names, statement.origin),
        );
        for output in &map.outputs {
            if let Output::Accumulator(accumulator) = *output {
                builder.bind_to(
                    lent.next().into_iter().copied().collect(),
                    Expression::Atom(accumulator.into()),
                );
            }
        }
        builder.extend(std::mem::take(&mut map.body.statements));
        for (output, taken, given) in map.shares() {
            let mut values = map.body.results[taken].to_vec();
            if let Output::Reduce(monoid) = output {
                values = builder.inline(&monoid.operator, &[&monoid.neutral[..], &values].concat());
            }
            let bind = if let Output::Collect = output {
                Expression::Replicate
            } else {
                Expression::Atom
            };
            statement.names[given]
                .iter()
                .zip(values)
                .for_each(|(&name, value)| builder.bind_to(vec![name], bind(value)));
        }
        for mut inner in builder.finish() {
            inner.guards.extend(&statement.guards);
            self.statement(inner);
        }
        true
    }

    /// A map need not reshape each row where that only adds or drops sizes of 1, or where the rows are an array's
    /// own. This gives each such result with what binds it after the map.
    pub fn reshape_afterwards(
        &mut self,
        statement: &mut Statement<L>,
    ) -> Vec<(Name, Expression<L>)> {
        let Expression::Map(map) = &statement.expression else {
            return Vec::new();
        };
        let definition = |value: Atom| {
            let statement = map
                .body
                .statements
                .iter()
                .rfind(|inner| value == inner.key().into())?;
            statement.guards.is_empty().then_some(&statement.expression)
        };
        let is_own_row = |row: Name| {
            matches!(definition(row.into()), Some(Expression::Index { array, slice })
                if !map.body.statements.iter().any(|inner| inner.names.contains(array))
                    && *slice == Dimension::prefix(&[map.index().into()], self.names.shape(*array)))
        };
        let mut found = Vec::new();
        for (_, taken, given) in map
            .shares()
            .filter(|(output, ..)| matches!(output, Output::Collect))
        {
            let Some(row) = map.body.results[taken.start]
                .name()
                .filter(|&row| self.names.ty(row).is_array())
            else {
                continue;
            };
            let source = match definition(row.into()) {
                Some(&Expression::Reshape(source)) => source.into(),
                Some(&Expression::Replicate(source)) => source,
                _ => continue,
            };
            let is_same = proper_sizes(self.names.shape(row))
                == proper_sizes(self.names.type_of(source).shape());
            let is_reshape = matches!(definition(row.into()), Some(Expression::Reshape(_)));
            if source.name().is_some_and(|source| {
                !self.aliases.is_ever_consumed(source) && !self.is_new(source)
            }) && (is_same || is_reshape && source.name().is_some_and(is_own_row))
            {
                found.push((taken.start, given.start, source));
            }
        }
        let Expression::Map(map) = &mut statement.expression else {
            return Vec::new();
        };
        self.changed |= !found.is_empty();
        let reshape = |(taken, given, source): (usize, usize, Atom)| {
            let name = statement.names[given];
            let plain = self.names.fresh(
                self.names.hint(name).clone(),
                self.names.type_of(source).within(&map.space),
            );
            (map.body.results[taken], statement.names[given]) = (source, plain);
            (name, Expression::Reshape(plain))
        };
        found.into_iter().map(reshape).collect()
    }

    /// An accumulator that comes back as it went in leaves its arrays as they were.
    pub fn drop_idle_targets(&mut self, statement: &mut Statement<L>) {
        let Expression::WithAccumulators { targets, body } = &mut statement.expression else {
            return;
        };
        let keep: Vec<bool> = body
            .parameters
            .iter()
            .zip(&body.results)
            .map(|(&parameter, &result)| result != parameter.into())
            .collect();
        let arrays: Vec<(Name, bool)> = targets
            .iter()
            .zip(&keep)
            .flat_map(|(target, &keep)| target.arrays.iter().map(move |&array| (array, keep)))
            .collect();
        for (&name, &(array, _)) in statement
            .names
            .iter()
            .zip(&arrays)
            .filter(|(_, (_, keep))| !keep)
        {
            self.replace(name, array.into(), &statement.guards);
            self.changed = true;
        }
        retain(
            &mut statement.names,
            &arrays.iter().map(|&(_, keep)| keep).collect::<Vec<_>>(),
        );
        retain(&mut body.parameters, &keep);
        retain(&mut body.results, &keep);
        retain(targets, &keep);
    }
}
