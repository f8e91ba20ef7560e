//! Moves an update of a summing accumulator out of the map or branch around it.
//!
//! ```text
//! map i < n { acc[k, i] += v }    =>    acc[k, 0 :+ n] += map i < n { yield v } collect
//! map i < n { acc[k] += v }       =>    acc[k] += map i < n { yield v } reduce add
//! if c { acc[k] += v }            =>    acc[k] += if c { yield v } else { yield 0 }
//! ```
//!
//! Sums commute, so each update moves by itself, as its [placement](super::placement) allows. Where `v` is
//! an array and has to be summed, here or further out, the nest is [interchanged](super::interchange) so
//! that the sum is innermost.

use super::interchange::Interchange;
use super::placement::Placement;
use crate::arrays::{Arrays, is_sum};
use arrc_ir::query::{Aliases, Footprints, Motion, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// A statement around the one at hand, by its key.
#[derive(Clone, Copy)]
enum Level {
    Map {
        key: Name,
        width: Atom,
    },
    Branch {
        key: Name,
    },
    /// A loop or an operator, out of which nothing is lifted.
    Other,
}

/// What a traversal has done.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub changed: bool,
    /// An update has got operands that the analyses have not seen, and may go further once they have.
    pub is_waiting: bool,
}

struct Lifter<'a, L: Language> {
    builder: Builder<'a, L>,
    aliases: Aliases,
    scopes: Scopes,
    footprints: Footprints,
    /// The names from this one on are newer than the analyses.
    first_new: Name,
    interchanges: bool,
    levels: Vec<Level>,
    /// For the root of each accumulator that sums scalars, how many levels lie around it.
    sums: FxHashMap<Name, usize>,
    /// The operations that give one of their first two operands.
    choices: FxHashMap<Name, (Operator, Vec<Atom>)>,
    progress: Progress,
}

pub(super) fn lift<L: Language>(
    program: &mut Program<L>,
    function: usize,
    interchanges: bool,
) -> Progress {
    let (names, body) = (&program.names, &program.functions[function].body);
    let mut lifter = Lifter {
        aliases: Aliases::of(program, &program.functions[function]),
        scopes: Scopes::of(names, body),
        footprints: Footprints::of(names, body),
        first_new: Name(names.count() as u32),
        builder: Builder::new(&mut program.names, Origin::default()),
        interchanges,
        levels: Vec::new(),
        sums: FxHashMap::default(),
        choices: FxHashMap::default(),
        progress: Progress::default(),
    };
    lifter.block(&mut program.functions[function].body);
    lifter.progress
}

fn operands(slice: &[Dimension]) -> impl Iterator<Item = Atom> {
    slice.iter().flat_map(|&dimension| match dimension {
        Dimension::At(index) => vec![index],
        Dimension::Range { start, count, step } => vec![start, count, step],
    })
}

fn sums_scalars<L: Language>(target: &Target<L>) -> bool {
    matches!(&target.combine, Some(monoid) if matches!(monoid.neutral[..], [Atom::Constant(_)]) && is_sum(monoid))
}

/// An update, and the name of its accumulator's root.
struct Update {
    root: Name,
    slice: Vec<Dimension>,
    value: Atom,
}

/// What would become of an update that left all the levels around it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Stuck,
    Collected,
    Summed,
}

impl<L: Language> Lifter<'_, L> {
    fn block(&mut self, block: &mut Block<L>) {
        self.builder.enter();
        for mut statement in std::mem::take(&mut block.statements) {
            let (key, outer) = (statement.key(), self.levels.len());
            let level = match &statement.expression {
                Expression::WithAccumulators { targets, body } => {
                    let sums = targets
                        .iter()
                        .zip(&body.parameters)
                        .filter(|(target, _)| sums_scalars(target));
                    self.sums.extend(sums.map(|(_, &root)| (root, outer)));
                    None
                }
                Expression::Scalar(
                    operator @ (Operator::Select | Operator::Min | Operator::Max),
                    operands,
                ) => {
                    self.choices.insert(key, (*operator, operands.clone()));
                    None
                }
                Expression::Map(map) => Some(Level::Map {
                    key,
                    width: map.width(),
                }),
                Expression::If { .. } => Some(Level::Branch { key }),
                _ => Some(Level::Other),
            };
            for (position, inner) in statement.expression.blocks_mut().into_iter().enumerate() {
                let is_own = position == 0 || matches!(level, Some(Level::Branch { .. }));
                self.levels
                    .extend(if is_own { level } else { Some(Level::Other) });
                self.block(inner);
                self.levels.truncate(outer);
            }
            self.statement(statement);
        }
        block.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
        self.combine(block);
    }

    /// Makes one update of those that a block makes to one element, so that they cost one array when they are lifted.
    fn combine(&mut self, block: &mut Block<L>) {
        let mut latest = FxHashMap::default();
        for mut statement in std::mem::take(&mut block.statements) {
            if let Expression::Accumulate {
                accumulator,
                slice,
                values,
            } = &mut statement.expression
                && let Some(root) = self
                    .root(*accumulator)
                    .filter(|_| Dimension::shape(slice).is_empty())
            {
                let place = (root, slice.clone());
                if let Some(&position) = latest.get(&place) {
                    let earlier = self.remove(block, position);
                    self.builder.origin = statement.origin;
                    let sum = self
                        .builder
                        .block(Vec::new(), |builder| vec![builder.add(earlier, values[0])]);
                    block.statements.extend(sum.statements);
                    (*values, self.progress.changed) = (sum.results, true);
                }
                latest.insert(place, block.statements.len());
            }
            block.statements.push(statement);
        }
    }

    fn root(&self, accumulator: Name) -> Option<Name> {
        let root = self.builder.names.ty(accumulator).accumulator()?.root;
        self.sums.contains_key(&root).then_some(root)
    }

    fn statement(&mut self, mut statement: Statement<L>) {
        if !statement
            .names
            .iter()
            .any(|&name| self.root(name).is_some())
        {
            return self.builder.push(statement);
        }
        self.builder.origin = statement.origin;
        if self.split(&statement).is_some() {
            return;
        }
        self.builder.enter();
        let key = statement.key();
        let lifted = match &mut statement.expression {
            Expression::Map(map) => self.out_of_map(key, map, &mut statement.names),
            Expression::If {
                then, otherwise, ..
            } => {
                let mut lifted = self.out_of_arm(key, then, otherwise, &mut statement.names);
                lifted.extend(self.out_of_arm(key, otherwise, then, &mut statement.names));
                lifted
            }
            _ => Vec::new(),
        };
        self.progress.changed |= !lifted.is_empty();
        for result in &mut statement.names {
            let root = self.root(*result);
            let mut own = lifted
                .iter()
                .filter(|update| Some(update.root) == root)
                .peekable();
            if own.peek().is_some() {
                let before = self.builder.names.fresh_like(*result);
                let last = own.fold(before, |accumulator, update| {
                    self.builder
                        .accumulate(accumulator, update.slice.clone(), vec![update.value])
                });
                self.builder.bind_to(
                    vec![std::mem::replace(result, before)],
                    Expression::Atom(last.into()),
                );
            }
        }
        let (after, guards) = (
            self.builder.leave(Vec::new(), Vec::new()).statements,
            statement.guards.clone(),
        );
        self.builder.push(statement);
        self.builder
            .guarded(&guards, |builder| builder.extend(after));
    }

    /// Emits an update at one of two indices, as in a rotation or at a clamped edge, as an update at each, if
    /// that sets it free.
    fn split(&mut self, statement: &Statement<L>) -> Option<()> {
        let Expression::Accumulate { accumulator, .. } = statement.expression else {
            return None;
        };
        let Update { root, slice, value } = self
            .update(statement)
            .filter(|update| Dimension::shape(&update.slice).is_empty())?;
        let levels = &self.levels[self.sums[&root]..];
        let chosen = |(position, at): (usize, Atom)| {
            Some((position, at, self.choices.get(&at.name()?)?.clone()))
        };
        let (position, at, (operator, choice)) = operands(&slice).enumerate().find_map(chosen)?;
        let slices = [0, 1].map(|side| {
            [
                &slice[..position],
                &[Dimension::At(choice[side])],
                &slice[position + 1..],
            ]
            .concat()
        });
        if self.fate(&slice, levels) != Fate::Stuck
            || slices
                .iter()
                .any(|slice| self.fate(slice, levels) == Fate::Stuck)
        {
            return None;
        }
        self.progress.changed = true;
        self.builder.guarded(&statement.guards, |builder| {
            let is_first = if operator == Operator::Select {
                choice[2]
            } else {
                builder.binary(Operator::Equal, at, choice[0])
            };
            let zero = Scalar::zero(builder.names.element_of(value));
            let values = [
                builder.select(is_first, value, zero),
                builder.select(is_first, zero, value),
            ];
            let last = slices
                .into_iter()
                .zip(values)
                .fold(accumulator, |so_far, (slice, value)| {
                    builder.accumulate(so_far, slice, vec![value])
                });
            builder.bind_to(statement.names.clone(), Expression::Atom(last.into()));
        });
        Some(())
    }

    /// The update, if the statement is one that may move to the end of its block.
    fn update(&mut self, statement: &Statement<L>) -> Option<Update> {
        let Expression::Accumulate {
            accumulator,
            slice,
            values,
        } = &statement.expression
        else {
            return None;
        };
        let update = Update {
            root: self.root(*accumulator)?,
            slice: slice.clone(),
            value: values[0],
        };
        if operands(slice)
            .filter_map(Atom::name)
            .any(|operand| operand >= self.first_new)
        {
            self.progress.is_waiting = true;
            return None;
        }
        values[0]
            .name()
            .is_none_or(|value| !self.aliases.is_ever_consumed(value))
            .then_some(update)
    }

    /// Replaces an update by nothing, and gives its value under its guards.
    fn remove(&mut self, block: &mut Block<L>, position: usize) -> Atom {
        let statement = &mut block.statements[position];
        let Expression::Accumulate {
            accumulator,
            ref values,
            ..
        } = statement.expression
        else {
            return statement.key().into();
        };
        let value = values[0];
        let name = self
            .builder
            .names
            .fresh("addend", self.builder.names.type_of(value));
        let guarded = Statement {
            names: vec![name],
            expression: Expression::Atom(value),
            guards: std::mem::take(&mut statement.guards),
            origin: statement.origin,
        };
        statement.expression = Expression::Atom(accumulator.into());
        block.statements.push(guarded);
        name.into()
    }

    /// Computes outside a block of the statement at `key` the slice that its first iteration updates.
    fn first_slice(&mut self, key: Name, block: &Block<L>, slice: &[Dimension]) -> Vec<Dimension> {
        let mut known: Substitution = block
            .parameters
            .first()
            .map(|&index| (index, 0))
            .into_iter()
            .collect();
        let is_old = |statement: &&Statement<L>| statement.key() < self.first_new;
        let arithmetic = block
            .statements
            .iter()
            .filter(is_old)
            .filter(|each| Footprints::is_arithmetic(self.builder.names, each));
        let inside =
            operands(slice).filter(|&operand| self.scopes.is_bound_within_key(key, operand));
        for statement in
            self.scopes
                .needed_statements(arithmetic, inside.filter_map(Atom::name), &[])
        {
            let unguarded = Statement {
                guards: Vec::new(),
                ..statement.clone()
            };
            let copy = known.copy_statement(self.builder.names, &unguarded);
            self.builder.push(copy);
        }
        let outside = |dimension: &Dimension| match *dimension {
            Dimension::At(index) => Dimension::At(known.atom(index)),
            Dimension::Range { start, count, step } => Dimension::Range {
                start: known.atom(start),
                count,
                step,
            },
        };
        slice.iter().map(outside).collect()
    }

    fn out_of_arm(
        &mut self,
        key: Name,
        arm: &mut Block<L>,
        other: &mut Block<L>,
        names: &mut Vec<Name>,
    ) -> Vec<Update> {
        let mut lifted = Vec::new();
        for position in 0..arm.statements.len() {
            let Some(Update { root, slice, value }) = self.update(&arm.statements[position]) else {
                continue;
            };
            let around = &self.levels[self.sums[&root]..];
            // An update that stays an update had better stay conditional.
            if !around
                .iter()
                .any(|level| matches!(level, Level::Map { .. }))
                || self.fate(&slice, &[around, &[Level::Branch { key }]].concat()) == Fate::Stuck
            {
                continue;
            }
            let (ty, value) = (
                self.builder.names.type_of(value),
                self.remove(arm, position),
            );
            arm.results.push(value);
            other.results.push(Scalar::zero(ty.element()).into());
            let addend = self.builder.names.fresh("addend", ty);
            names.push(addend);
            lifted.push(Update {
                root,
                slice: self.first_slice(key, arm, &slice),
                value: addend.into(),
            });
        }
        lifted
    }

    fn placement(&self, slice: &[Dimension], key: Name, width: Atom) -> Option<Placement> {
        Placement::of(slice, width, |operand| self.footprints.motion(operand, key))
    }

    /// Windows that no outer map moves can be cut to the array, as those of a padded convolution should be.
    fn clipped(&self, placement: Placement, root: Name, slice: &[Dimension]) -> Placement {
        let Placement::Sliding(position, by, _) = placement else {
            return placement;
        };
        let stays = |level: &Level| match *level {
            Level::Map { key, .. } => operands(&slice[position..=position])
                .all(|operand| self.footprints.motion(operand, key) == Motion::Still),
            Level::Branch { .. } | Level::Other => false,
        };
        let accumulator = self
            .builder
            .names
            .ty(root)
            .accumulator()
            .filter(|_| self.levels[self.sums[&root]..].iter().all(stays));
        Placement::Sliding(
            position,
            by,
            accumulator.map(|accumulator| accumulator.arrays[0].shape()[position]),
        )
    }

    /// `levels` are those between an update of the slice and its accumulator's region, outermost first.
    fn fate(&self, slice: &[Dimension], levels: &[Level]) -> Fate {
        let (mut slice, mut fate) = (slice.to_vec(), Fate::Collected);
        for &level in levels.iter().rev() {
            match level {
                Level::Map { key, width } => {
                    let Some(placement) = self.placement(&slice, key, width) else {
                        return Fate::Stuck;
                    };
                    placement.foresee(&mut slice, width);
                    fate = if placement.sums() { Fate::Summed } else { fate };
                }
                Level::Branch { key }
                    if Dimension::shape(&slice).is_empty()
                        && operands(&slice).all(|operand| {
                            self.footprints.motion(operand, key) == Motion::Still
                        }) => {}
                Level::Branch { .. } | Level::Other => return Fate::Stuck,
            }
        }
        fate
    }

    fn out_of_map(&mut self, key: Name, map: &mut Map<L>, names: &mut Vec<Name>) -> Vec<Update> {
        let (width, mut lifted) = (map.width(), Vec::new());
        for position in 0..map.body.statements.len() {
            let Some(Update { root, slice, value }) = self.update(&map.body.statements[position])
            else {
                continue;
            };
            let Some(placement) = self.placement(&slice, key, width) else {
                continue;
            };
            let placement = self.clipped(placement, root, &slice);
            let (ty, mut next) = (self.builder.names.type_of(value), slice.clone());
            placement.foresee(&mut next, width);
            let fate = self.fate(&next, &self.levels[self.sums[&root]..]);
            let steps = slice.iter().filter_map(|dimension| {
                if let Dimension::Range { step, .. } = dimension {
                    Some(step)
                } else {
                    None
                }
            });
            // An array that cannot leave the nest would only cost each thread memory.
            if placement != Placement::Summed && fate == Fate::Stuck
                || ty
                    .shape()
                    .iter()
                    .chain(steps)
                    .any(|&size| self.scopes.is_bound_within_key(key, size))
            {
                continue;
            }
            let update = if ty.is_array() && (placement.sums() || fate == Fate::Summed) {
                let depth = self
                    .levels
                    .iter()
                    .filter(|level| matches!(level, Level::Map { .. }))
                    .count();
                let guards = map.body.statements[position].guards.clone();
                let plan = self.interchanges.then(|| {
                    Interchange::plan(
                        self.builder.names,
                        &self.aliases,
                        map,
                        value,
                        &guards,
                        depth,
                    )
                });
                let Some(plan) = plan.flatten() else { continue };
                self.remove(&mut map.body, position);
                let mut slice = self.first_slice(key, &map.body, &slice);
                let value = plan.apply(&mut self.builder, map, names, placement, &mut slice);
                Update { root, slice, value }
            } else {
                let (mut slice, value) = (
                    self.first_slice(key, &map.body, &slice),
                    self.remove(&mut map.body, position),
                );
                let value = self.give(map, names, value, placement, &mut slice);
                Update { root, slice, value }
            };
            self.progress.is_waiting |= matches!(placement, Placement::Sliding(..));
            lifted.push(update);
        }
        lifted
    }

    /// Has the map itself sum or collect a value of its body. `slice` becomes the one that the result updates.
    fn give(
        &mut self,
        map: &mut Map<L>,
        names: &mut Vec<Name>,
        value: Atom,
        placement: Placement,
        slice: &mut [Dimension],
    ) -> Atom {
        let (ty, is_summed) = (
            self.builder.names.type_of(value),
            placement == Placement::Summed,
        );
        map.body.results.push(value);
        map.outputs.push(if is_summed {
            Output::Reduce(self.builder.sum(ty.element()))
        } else {
            Output::Collect
        });
        let all = self.builder.names.fresh(
            "addend",
            ty.within(if is_summed { &[] } else { &map.space }),
        );
        names.push(all);
        match placement {
            Placement::Summed => all.into(),
            Placement::Own(position, _) => {
                let own = Dimension::shape(&slice[..position]).len();
                placement.foresee(slice, map.width());
                let mut permutation: Vec<usize> = (1..=ty.rank()).collect();
                permutation.insert(own, 0);
                if own == 0 {
                    all.into()
                } else {
                    self.builder.transpose(all, permutation).into()
                }
            }
            _ => placement.gather(
                &mut self.builder,
                slice,
                map.width(),
                ty.element(),
                &|builder, index, within| builder.at(all, &[&[index], within].concat()),
            ),
        }
    }
}
