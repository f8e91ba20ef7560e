//! Merges two maps of one width in a block. The first one's outputs stay, until dead code is dropped.
//!
//! ```text
//! let ys = map i < n { yield f(i) } collect               let ys, s = map i < n {
//! let s = map j < n { yield g(ys[j]) } reduce(0) add  =>    let y = f(i)
//!                                                           yield y, g(y)
//!                                                         } collect, reduce(0) add
//! ```
//!
//! The merged map stands where the second did. Statements between the two that depend on the first move
//! behind it, and nothing moves past a statement that consumes what it reads.

use super::obstacle::Obstacle;
use crate::reads::{Reads, only_collects};
use arrc_ir::query::{Aliases, Scopes, Shapes};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::discriminant;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// The second map reads what the first collects, at its own index.
    Vertical,
    /// Neither depends on the other.
    Horizontal,
}

/// How many statements back a map looks for a partner, which keeps the pass linear.
const WINDOW: usize = 128;
/// How many unrelated maps of its width it tries.
const ATTEMPTS: usize = 8;

/// A statement, with what the analyses say of it.
struct Item<L: Language> {
    statement: Statement<L>,
    free: FxHashSet<Name>,
    /// The roots that it consumes.
    consumes: Vec<Name>,
    is_merged: bool,
}

struct Merger<'a> {
    names: &'a mut Names,
    scopes: Scopes,
    aliases: Aliases,
    shapes: Shapes,
    direction: Direction,
    changed: bool,
    obstacles: Obstacles,
}

/// The keys of two maps, and what kept them apart.
pub(crate) type Obstacles = Vec<(Name, Name, Obstacle)>;

/// Tells whether anything changed, and why not more.
pub(super) fn merge_maps<L: Language>(
    program: &mut Program<L>,
    function: usize,
    direction: Direction,
) -> (bool, Obstacles) {
    let mut maps = 0;
    program.functions[function]
        .body
        .for_each_statement(&mut |statement| maps += usize::from(statement.expression.as_map().is_some()));
    if maps < 2 {
        return (false, Vec::new());
    }
    let aliases = Aliases::of(program, &program.functions[function]);
    let (names, body) = (&mut program.names, &mut program.functions[function].body);
    let mut merger = Merger {
        scopes: Scopes::of(names, body),
        shapes: Shapes::of(names, body),
        names,
        aliases,
        direction,
        changed: false,
        obstacles: Vec::new(),
    };
    merger.block(body);
    (merger.changed, merger.obstacles)
}

/// The widths of the maps nested in a block, outermost first; a loop counts as one of width zero.
fn nest<L: Language>(block: &Block<L>) -> Vec<Atom> {
    let mut deepest = Vec::new();
    for statement in &block.statements {
        let own = match &statement.expression {
            Expression::Map(map) => Some(map.width()),
            Expression::Loop { .. } => Some(0.into()),
            _ => None,
        };
        for inner in statement.expression.blocks() {
            let widths: Vec<Atom> = own.into_iter().chain(nest(inner)).collect();
            if widths.len() >= deepest.len() {
                deepest = widths;
            }
        }
    }
    deepest
}

/// Outputs of different kinds want different kernels, so only collecting goes with everything.
/// An operator on rows gets a kernel of its own.
fn outputs_agree<L: Language>(names: &Names, a: &Map<L>, b: &Map<L>) -> bool {
    let mut neutrals = a.outputs.iter().chain(&b.outputs).filter_map(Output::monoid).flat_map(|monoid| &monoid.neutral);
    if !only_collects(a) && !only_collects(b) && neutrals.any(|&neutral| names.type_of(neutral).is_array()) {
        return false;
    }
    let mut kinds =
        a.outputs.iter().chain(&b.outputs).filter(|output| !matches!(output, Output::Collect)).map(discriminant);
    kinds.next().is_none_or(|first| kinds.all(|kind| kind == first))
}

impl Merger<'_> {
    fn block<L: Language>(&mut self, block: &mut Block<L>) {
        let mut items: Vec<Item<L>> = Vec::new();
        for statement in std::mem::take(&mut block.statements) {
            let free = self.scopes.free_in_statement(&statement).iter().copied().collect();
            let mut item = Item { free, consumes: self.aliases.consumed_in(&statement), statement, is_merged: false };
            let mut postponed = Vec::new();
            while let Some((position, dependants)) = self.find_partner(&items, &item) {
                let mut behind: Vec<_> =
                    dependants.into_iter().rev().map(|dependant| items.remove(dependant)).collect();
                behind.reverse();
                behind.append(&mut postponed);
                postponed = behind;
                item = self.merge(items.remove(position), item);
            }
            items.push(item);
            items.append(&mut postponed);
        }
        for Item { mut statement, is_merged, .. } in items {
            // What the analyses say of the inside of a merged map is stale, so that waits for the next round.
            if !is_merged {
                statement.expression.blocks_mut().into_iter().for_each(|inner| self.block(inner));
            }
            block.statements.push(statement);
        }
    }

    /// The position of a map that can merge with the last, and of the statements that must move behind them.
    fn find_partner<L: Language>(&mut self, items: &[Item<L>], last: &Item<L>) -> Option<(usize, Vec<usize>)> {
        let Expression::Map(second) = &last.statement.expression else { return None };
        let (mut reads, mut attempts) = (None, 0..ATTEMPTS);
        (items.len().saturating_sub(WINDOW)..items.len()).rev().find_map(|position| {
            let item = &items[position];
            let Expression::Map(first) = &item.statement.expression else { return None };
            let feeds = item.statement.names.iter().any(|name| last.free.contains(name));
            if feeds != (self.direction == Direction::Vertical) {
                return None;
            }
            if !feeds && (self.are_compatible(first, second).is_err() || attempts.next().is_none()) {
                return None;
            }
            let is_unfinished = |(output, _, given): (&Output<L>, _, Range<usize>)| {
                !matches!(output, Output::Collect)
                    && item.statement.names[given].iter().any(|name| last.free.contains(name))
            };
            let verdict = if first.shares().any(is_unfinished) {
                Err(Obstacle::Unfinished)
            } else {
                self.are_compatible(first, second)
            };
            let verdict = verdict.and_then(|()| {
                if feeds {
                    let reads = reads.get_or_insert_with(|| {
                        Reads::in_statements(self.names, std::slice::from_ref(&last.statement), &[])
                    });
                    self.is_read_in_step(item, first, last, reads)?;
                } else if !self.are_alike(item, first, last, second) {
                    return Err(Obstacle::Outputs);
                }
                self.dependants(items, position, last)
            });
            let note =
                |&obstacle: &Obstacle| self.obstacles.push((item.statement.key(), last.statement.key(), obstacle));
            verdict.inspect_err(note).ok().map(|dependants| (position, dependants))
        })
    }

    fn are_compatible<L: Language>(&self, first: &Map<L>, second: &Map<L>) -> Result<(), Obstacle> {
        let follows_advice = first.parallelism == Parallelism::Any && self.direction == Direction::Vertical;
        match () {
            () if !self.shapes.same_size(first.width(), second.width()) => Err(Obstacle::Widths),
            () if !outputs_agree(self.names, first, second) => Err(Obstacle::Outputs),
            () if first.parallelism != second.parallelism && !follows_advice => Err(Obstacle::Advice),
            () => Ok(()),
        }
    }

    /// Whether the consumer reads each element in the iteration, at every depth, that computes it.
    /// Otherwise the rows would not disappear, and each thread would need memory for its own.
    fn is_read_in_step<L: Language>(
        &self,
        producer: &Item<L>,
        map: &Map<L>,
        consumer: &Item<L>,
        reads: &Reads,
    ) -> Result<(), Obstacle> {
        let is_product = nest(&map.body).len() > 1;
        for &array in producer.statement.names.iter().filter(|name| consumer.free.contains(name)) {
            let shape = self.names.shape(array);
            for read in reads.of(array).ok_or(Obstacle::Whole)? {
                let levels = read.levels.get(..shape.len()).ok_or(Obstacle::OtherIndices)?;
                let in_step = read.indices.iter().zip(levels).zip(shape).all(|((&at, level), &size)| {
                    level.is_map
                        && level.index.map(Atom::from) == Some(at)
                        && level.width.is_some_and(|width| self.shapes.same_size(width, size))
                });
                if !in_step {
                    return Err(Obstacle::OtherIndices);
                }
                if is_product && !levels.iter().all(|level| level.collects) {
                    return Err(Obstacle::Product);
                }
            }
        }
        Ok(())
    }

    /// Flat maps always gain by sharing a traversal. Nests do if they merge all the way, and share an input.
    fn are_alike<L: Language>(&self, a: &Item<L>, first: &Map<L>, b: &Item<L>, second: &Map<L>) -> bool {
        let widths = nest(&first.body);
        self.shapes.same_shape(&widths, &nest(&second.body))
            && (widths.is_empty() || a.free.intersection(&b.free).any(|&name| self.names.ty(name).is_array()))
    }

    /// The statements after `position` that depend on it, if they and it can all move behind the others.
    fn dependants<L: Language>(
        &self,
        items: &[Item<L>],
        position: usize,
        last: &Item<L>,
    ) -> Result<Vec<usize>, Obstacle> {
        let destroys = |item: &Item<L>, moved: &Item<L>| {
            let lost = |&array: &Name| {
                self.aliases
                    .roots(array)
                    .into_iter()
                    .find(|root| item.consumes.contains(root))
                    .map(|root| (array, root))
            };
            let (array, root) = (!item.consumes.is_empty()).then(|| moved.free.iter().filter_map(lost).min())??;
            Some(Obstacle::Consumed { array, root, by: item.statement.key() })
        };
        let (first, mut moving, mut pending) = (&items[position], Vec::new(), FxHashMap::default());
        let needs = |item: &Item<L>, pending: &FxHashMap<Name, Obstacle>| {
            item.free.iter().filter(|name| pending.contains_key(name)).min().map(|name| pending[name])
        };
        let results: FxHashSet<&Name> = first.statement.names.iter().collect();
        for (later, item) in items.iter().enumerate().skip(position + 1) {
            let uses_first =
                item.free.iter().any(|name| results.contains(name)).then_some(Obstacle::Between(item.statement.key()));
            // A statement that consumes what a moving one reads has to move too, to stay behind it.
            let overwrites = || [position].iter().chain(&moving).find_map(|&moved| destroys(item, &items[moved]));
            if let Some(reason) = uses_first.or_else(|| needs(item, &pending)).or_else(overwrites) {
                moving.push(later);
                pending.extend(item.statement.names.iter().map(|&name| (name, reason)));
            }
        }
        let clashes = |&moved: &usize| destroys(last, &items[moved]).or_else(|| destroys(&items[moved], last));
        match destroys(last, first).or_else(|| needs(last, &pending)).or_else(|| moving.iter().find_map(clashes)) {
            Some(obstacle) => Err(obstacle),
            None => Ok(moving),
        }
    }

    fn merge<L: Language>(&mut self, mut producer: Item<L>, mut consumer: Item<L>) -> Item<L> {
        let bound = &mut producer.statement.names;
        if let (Expression::Map(first), Expression::Map(second)) =
            (&mut producer.statement.expression, &mut consumer.statement.expression)
        {
            let rows: FxHashMap<Name, Atom> = first
                .shares()
                .filter(|(_, _, given)| consumer.free.contains(&bound[given.start]))
                .map(|(_, taken, given)| (bound[given.start], first.body.results[taken.start]))
                .collect();
            second.body.for_each_statement_mut(&mut |statement| {
                if let Expression::Index { array, slice } = &statement.expression
                    && let Some(&row) = rows.get(array)
                {
                    statement.expression = match row {
                        Atom::Name(array) if slice.len() > 1 => Expression::Index { array, slice: slice[1..].to_vec() },
                        element => Expression::Atom(element),
                    };
                }
            });
            Substitution::from_iter([(second.index(), first.index())]).apply_to_block(self.names, &mut second.body);
            first.body.parameters.extend(second.accumulators());
            first.body.statements.append(&mut second.body.statements);
            first.body.results.append(&mut second.body.results);
            first.outputs.append(&mut second.outputs);
            first.parallelism = second.parallelism;
            producer.free.extend(consumer.free.into_iter().filter(|name| !rows.contains_key(name)));
        }
        bound.append(&mut consumer.statement.names);
        producer.statement.guards.append(&mut consumer.statement.guards);
        producer.statement.origin = consumer.statement.origin;
        producer.consumes.append(&mut consumer.consumes);
        (producer.is_merged, self.changed) = (true, true);
        producer
    }
}
