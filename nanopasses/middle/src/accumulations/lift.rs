//! Moves an update of a summing accumulator out of the map or branch around it.
//!
//! ```text
//! map i < n { acc[k, i] += v }    =>    acc[k, 0 :+ n] += map i < n { yield v } collect
//! map i < n { acc[k] += v }       =>    acc[k] += map i < n { yield v } reduce add
//! if c { acc[k] += v }            =>    acc[k] += if c { yield v } else { yield 0 }
//! ```
//!
//! Sums commute, so each update moves by itself. Where `v` is an array and has to be summed, here or
//! further out, the nest is [interchanged](super::interchange) so that the sum is innermost.

use super::interchange::Interchange;
use crate::arrays::{Arrays, is_sum};
use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A map or a loop around the statement at hand.
struct Level {
    /// None for a loop or a branch, out of which no array is lifted.
    index: Option<Name>,
    /// What its block binds.
    bound: FxHashSet<Name>,
}

struct Lifter<'a, L: Language> {
    builder: Builder<'a, L>,
    aliases: Aliases,
    interchanges: bool,
    levels: Vec<Level>,
    /// For the root of each accumulator that sums scalars, how many levels lie around it.
    sums: FxHashMap<Name, usize>,
    /// The operator and operands of each sum or difference.
    offsets: FxHashMap<Name, (Operator, Atom, Atom)>,
    changed: bool,
}

/// Tells whether anything changed.
pub(super) fn lift<L: Language>(program: &mut Program<L>, function: usize, interchanges: bool) -> bool {
    let aliases = Aliases::of(program, &program.functions[function]);
    let builder = Builder::new(&mut program.names, Origin::default());
    let mut lifter = Lifter {
        builder,
        aliases,
        interchanges,
        levels: Vec::new(),
        sums: FxHashMap::default(),
        offsets: FxHashMap::default(),
        changed: false,
    };
    lifter.block(&mut program.functions[function].body);
    lifter.changed
}

fn binders<L: Language>(block: &Block<L>) -> FxHashSet<Name> {
    block.parameters.iter().chain(block.statements.iter().flat_map(|statement| &statement.names)).copied().collect()
}

fn is_outside(bound: &FxHashSet<Name>, atom: Atom) -> bool {
    atom.name().is_none_or(|name| !bound.contains(&name))
}

fn operands(dimension: Dimension) -> Vec<Atom> {
    match dimension {
        Dimension::At(index) => vec![index],
        Dimension::Range { start, count, step } => vec![start, count, step],
    }
}

/// An update that has left its block, and the name of the accumulator's root.
struct Lifted {
    root: Name,
    slice: Vec<Dimension>,
    value: Atom,
}

impl<L: Language> Lifter<'_, L> {
    fn block(&mut self, block: &mut Block<L>) {
        self.builder.enter();
        for mut statement in std::mem::take(&mut block.statements) {
            match &statement.expression {
                Expression::Scalar(operator @ (Operator::Add | Operator::Subtract), terms) => {
                    self.offsets.insert(statement.key(), (*operator, terms[0], terms[1]));
                }
                Expression::WithAccumulators { targets, body } => {
                    let sums_scalars = |target: &Target<L>| matches!(&target.combine, Some(monoid) if is_sum(monoid) && monoid.neutral.len() == 1 && monoid.neutral[0].constant().is_some());
                    self.sums.extend(
                        targets
                            .iter()
                            .zip(&body.parameters)
                            .filter(|(target, _)| sums_scalars(target))
                            .map(|(_, &root)| (root, self.levels.len())),
                    );
                }
                _ => {}
            }
            let (index, is_region) = (
                statement.expression.as_map().map(Map::index),
                matches!(statement.expression, Expression::WithAccumulators { .. }),
            );
            for inner in statement.expression.blocks_mut() {
                let outer = self.levels.len();
                self.levels.extend((!is_region).then(|| Level { index, bound: binders(inner) }));
                self.block(inner);
                self.levels.truncate(outer);
            }
            self.statement(statement);
        }
        block.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
    }

    fn root(&self, accumulator: Name) -> Option<Name> {
        self.builder
            .names
            .ty(accumulator)
            .accumulator()
            .map(|accumulator| accumulator.root)
            .filter(|root| self.sums.contains_key(root))
    }

    fn statement(&mut self, mut statement: Statement<L>) {
        if !statement.names.iter().any(|&name| self.root(name).is_some()) {
            return self.builder.push(statement);
        }
        self.builder.origin = statement.origin;
        self.builder.enter();
        let lifted = match &mut statement.expression {
            Expression::Map(map) => self.out_of_map(map, &mut statement.names),
            Expression::If { then, otherwise, .. } => {
                let mut lifted = self.out_of_arm(then, otherwise, &mut statement.names);
                lifted.extend(self.out_of_arm(otherwise, then, &mut statement.names));
                lifted
            }
            _ => Vec::new(),
        };
        let mut latest: Vec<(Name, Name)> = Vec::new();
        for Lifted { root, slice, value } in lifted {
            if !latest.iter().any(|&(result, _)| self.root(result) == Some(root))
                && let Some(result) = statement.names.iter_mut().find(|name| self.root(**name) == Some(root))
            {
                let before = self.builder.names.fresh_like(*result);
                latest.push((std::mem::replace(result, before), before));
            }
            if let Some((_, current)) = latest.iter_mut().find(|(result, _)| self.root(*result) == Some(root)) {
                *current = self.builder.accumulate(*current, slice, vec![value]);
            }
            self.changed = true;
        }
        latest.into_iter().for_each(|(result, last)| self.builder.bind_to(vec![result], Expression::Atom(last.into())));
        let (after, guards) = (self.builder.leave(Vec::new(), Vec::new()).statements, statement.guards.clone());
        self.builder.push(statement);
        self.builder.guarded(&guards, |builder| builder.extend(after));
    }

    /// The update, if the statement is one that may move to the end of its block.
    fn update(&self, statement: &Statement<L>) -> Option<(Name, Lifted)> {
        let Expression::Accumulate { accumulator, slice, values } = &statement.expression else { return None };
        let update = Lifted { root: self.root(*accumulator)?, slice: slice.clone(), value: values[0] };
        values[0].name().is_none_or(|value| !self.aliases.is_ever_consumed(value)).then_some((*accumulator, update))
    }

    /// Replaces an update by nothing, and gives its value under its guards.
    fn remove(&mut self, block: &mut Block<L>, position: usize, accumulator: Name, value: Atom) -> Atom {
        let statement = &mut block.statements[position];
        let name = self.builder.names.fresh("addend", self.builder.names.type_of(value));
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

    fn out_of_arm(&mut self, arm: &mut Block<L>, other: &mut Block<L>, names: &mut Vec<Name>) -> Vec<Lifted> {
        let (bound, mut lifted) = (binders(arm), Vec::new());
        for position in 0..arm.statements.len() {
            let Some((accumulator, mut update)) = self.update(&arm.statements[position]) else { continue };
            // An update that stays an update had better stay conditional.
            let is_fixed = update
                .slice
                .iter()
                .all(|&dimension| matches!(dimension, Dimension::At(index) if is_outside(&bound, index)));
            if is_fixed && self.levels.len() > self.sums[&update.root] && self.outlook(&update).is_some() {
                let ty = self.builder.names.type_of(update.value);
                let value = self.remove(arm, position, accumulator, update.value);
                arm.results.push(value);
                other.results.push(Scalar::zero(ty.element()).into());
                names.push(self.builder.names.fresh("addend", ty));
                update.value = names[names.len() - 1].into();
                lifted.push(update);
            }
        }
        lifted
    }

    /// The start and step of the range that `at` runs through as `index` counts up.
    fn progression(&self, at: Atom, index: Name, bound: &FxHashSet<Name>) -> Option<(Atom, Atom)> {
        match at.name().and_then(|at| self.offsets.get(&at)) {
            _ if at == index.into() => Some((0.into(), 1.into())),
            Some(&(Operator::Add, own, start)) | Some(&(Operator::Add, start, own))
                if own == index.into() && is_outside(bound, start) =>
            {
                Some((start, 1.into()))
            }
            Some(&(Operator::Subtract, start, own)) if own == index.into() && is_outside(bound, start) => {
                Some((start, (-1).into()))
            }
            _ => None,
        }
    }

    /// If an update can go on to leave all the levels around it, whether one of them will sum it.
    fn outlook(&self, update: &Lifted) -> Option<bool> {
        let mut open: Vec<Atom> = update.slice.iter().flat_map(|&dimension| operands(dimension)).collect();
        let mut is_summed = false;
        for Level { index, bound } in self.levels[self.sums[&update.root]..].iter().rev() {
            let index = (*index)?;
            let mut varying = open.iter_mut().filter(|at| !is_outside(bound, **at));
            match (varying.next(), varying.next()) {
                (None, _) => is_summed = true,
                (Some(at), None) => *at = self.progression(*at, index, bound)?.0,
                _ => return None,
            }
        }
        Some(is_summed)
    }

    fn out_of_map(&mut self, map: &mut Map<L>, names: &mut Vec<Name>) -> Vec<Lifted> {
        let (bound, mut lifted) = (binders(&map.body), Vec::new());
        let mut scopes = None;
        for position in 0..map.body.statements.len() {
            let Some((accumulator, mut update)) = self.update(&map.body.statements[position]) else { continue };
            let ty = self.builder.names.type_of(update.value);
            let varies = |dimension: &usize| {
                operands(update.slice[*dimension]).into_iter().any(|operand| !is_outside(&bound, operand))
            };
            // Which of the lifted value's dimensions the map's index becomes, unless it is summed over.
            let own = match (0..update.slice.len()).filter(varies).collect::<Vec<_>>()[..] {
                [] => None,
                [dimension] => {
                    let Dimension::At(at) = update.slice[dimension] else { continue };
                    let Some((start, step)) = self.progression(at, map.index(), &bound) else { continue };
                    update.slice[dimension] = Dimension::Range { start, count: map.width(), step };
                    Some(Dimension::shape(&update.slice[..dimension]).len())
                }
                _ => continue,
            };
            let outlook = self.outlook(&update);
            // An array that cannot leave the nest would only cost each thread memory.
            if own.is_some() && outlook.is_none() || !ty.shape().iter().all(|&size| is_outside(&bound, size)) {
                continue;
            }
            if ty.is_array() && (own.is_none() || outlook == Some(true)) {
                if !self.interchanges {
                    continue;
                }
                let scopes = scopes.get_or_insert_with(|| Scopes::of(self.builder.names, &map.body));
                let depth = self.levels.iter().filter(|level| level.index.is_some()).count();
                let guards = map.body.statements[position].guards.clone();
                let Some(plan) =
                    Interchange::plan(self.builder.names, scopes, &self.aliases, map, update.value, &guards, depth)
                else {
                    continue;
                };
                self.remove(&mut map.body, position, accumulator, update.value);
                update.value = plan.apply(&mut self.builder, map, names, own);
            } else {
                let value = self.remove(&mut map.body, position, accumulator, update.value);
                map.body.results.push(value);
                map.outputs.push(if own.is_some() {
                    Output::Collect
                } else {
                    Output::Reduce(self.builder.sum(ty.element()))
                });
                let all =
                    self.builder.names.fresh("addend", if own.is_some() { ty.within(&map.space) } else { ty.clone() });
                names.push(all);
                update.value = own
                    .filter(|&own| own > 0)
                    .map_or(all, |own| {
                        let mut permutation: Vec<usize> = (1..=ty.rank()).collect();
                        permutation.insert(own, 0);
                        self.builder.transpose(all, permutation)
                    })
                    .into();
            }
            lifted.push(update);
        }
        lifted
    }
}
