//! Merges two maps of one width in a block. The first one's outputs stay, until dead code is dropped.
//!
//! ```text
//! let ys = map i < n { yield f(i) } collect               let ys, s = map i < n {
//! let s = map j < n { yield g(ys[j]) } reduce(0) add  =>    let y = f(i)
//!                                                           yield y, g(y)
//!                                                         } collect, reduce(0) add
//! ```

use super::obstacle::Obstacle;
use crate::merging::{Barrier, Item, Rule, merge_pairs};
use crate::reads::{Reads, only_collects};
use arrc_ir::query::Shapes;
use arrc_ir::*;
use rustc_hash::FxHashMap;
use std::mem::discriminant;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    /// The second map reads what the first collects, at its own index.
    Vertical,
    /// Neither depends on the other.
    Horizontal,
}

/// How many unrelated maps of its width a map tries.
const ATTEMPTS: usize = 8;

struct SameWidth {
    shapes: Shapes,
    direction: Direction,
    obstacles: Obstacles,
    /// Of the second map at hand, once they are wanted.
    reads: Option<Reads>,
    attempts: Range<usize>,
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
        .for_each_statement(&mut |statement| {
            maps += usize::from(statement.expression.as_map().is_some())
        });
    if maps < 2 {
        return (false, Vec::new());
    }
    let shapes = Shapes::of(&program.names, &program.functions[function].body);
    let mut rule = SameWidth {
        shapes,
        direction,
        obstacles: Vec::new(),
        reads: None,
        attempts: 0..0,
    };
    (merge_pairs(program, function, &mut rule), rule.obstacles)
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

/// Whether a block's maps are one reduction over several dimensions, whose total the block gives as it is.
fn only_reduces<L: Language>(block: &Block<L>) -> bool {
    block
        .statements
        .iter()
        .all(|statement| match &statement.expression {
            Expression::Map(map) => {
                matches!(map.outputs[..], [Output::Reduce(_)])
                    && block.results == atoms(&statement.names)
                    && only_reduces(&map.body)
            }
            other => {
                other
                    .blocks()
                    .into_iter()
                    .all(|inner| nest(inner).is_empty())
                    && !matches!(other, Expression::Loop { .. })
            }
        })
}

/// Outputs of different kinds want different kernels, so only collecting goes with everything.
/// An operator on rows gets a kernel of its own.
fn outputs_agree<L: Language>(names: &Names, a: &Map<L>, b: &Map<L>) -> bool {
    let mut neutrals = a
        .outputs
        .iter()
        .chain(&b.outputs)
        .filter_map(Output::monoid)
        .flat_map(|monoid| &monoid.neutral);
    if !only_collects(a)
        && !only_collects(b)
        && neutrals.any(|&neutral| names.type_of(neutral).is_array())
    {
        return false;
    }
    let mut kinds = a
        .outputs
        .iter()
        .chain(&b.outputs)
        .filter(|output| !matches!(output, Output::Collect))
        .map(discriminant);
    kinds
        .next()
        .is_none_or(|first| kinds.all(|kind| kind == first))
}

impl SameWidth {
    fn are_compatible<L: Language>(
        &self,
        names: &Names,
        first: &Map<L>,
        second: &Map<L>,
    ) -> Result<(), Obstacle> {
        let follows_advice =
            first.parallelism == Parallelism::Any && self.direction == Direction::Vertical;
        match () {
            () if !self.shapes.same_size(first.width(), second.width()) => Err(Obstacle::Widths),
            () if !outputs_agree(names, first, second) => Err(Obstacle::Outputs),
            () if first.parallelism != second.parallelism && !follows_advice => {
                Err(Obstacle::Advice)
            }
            () => Ok(()),
        }
    }

    /// Whether the consumer reads each element in the iteration, at every depth, that computes it.
    /// Otherwise the rows would not disappear, and each thread would need memory for its own.
    fn is_read_in_step<L: Language>(
        &self,
        names: &Names,
        producer: &Item<L>,
        map: &Map<L>,
        consumer: &Item<L>,
        reads: &Reads,
    ) -> Result<(), Obstacle> {
        let is_product = nest(&map.body).len() > 1 && !only_reduces(&map.body);
        for &array in producer
            .statement
            .names
            .iter()
            .filter(|name| consumer.free.contains(name))
        {
            let shape = names.shape(array);
            for read in reads.of(array).ok_or(Obstacle::Whole)? {
                let levels = read
                    .levels
                    .get(..shape.len())
                    .ok_or(Obstacle::OtherIndices)?;
                let in_step =
                    read.indices
                        .iter()
                        .zip(levels)
                        .zip(shape)
                        .all(|((&at, level), &size)| {
                            level.is_map
                                && level.index.map(Atom::from) == Some(at)
                                && level
                                    .width
                                    .is_some_and(|width| self.shapes.same_size(width, size))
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
    fn are_alike<L: Language>(
        &self,
        names: &Names,
        a: &Item<L>,
        first: &Map<L>,
        b: &Item<L>,
        second: &Map<L>,
    ) -> bool {
        let widths = nest(&first.body);
        self.shapes.same_shape(&widths, &nest(&second.body))
            && (widths.is_empty()
                || a.free
                    .intersection(&b.free)
                    .any(|&name| names.ty(name).is_array()))
    }
}

impl<L: Language> Rule<L> for SameWidth {
    fn begin(&mut self, second: &Item<L>) -> bool {
        (self.reads, self.attempts) = (None, 0..ATTEMPTS);
        matches!(second.statement.expression, Expression::Map(_))
    }

    fn accepts(&mut self, names: &Names, item: &Item<L>, last: &Item<L>) -> bool {
        let (Expression::Map(first), Expression::Map(second)) =
            (&item.statement.expression, &last.statement.expression)
        else {
            return false;
        };
        let (feeds, compatible) = (item.feeds(last), self.are_compatible(names, first, second));
        if self.direction == Direction::Horizontal {
            return !feeds
                && compatible.is_ok()
                && self.attempts.next().is_some()
                && self.are_alike(names, item, first, last, second);
        }
        if !feeds {
            return false;
        }
        let is_unfinished = |(output, _, given): (&Output<L>, _, Range<usize>)| {
            !matches!(output, Output::Collect)
                && item.statement.names[given]
                    .iter()
                    .any(|name| last.free.contains(name))
        };
        let verdict = if first.shares().any(is_unfinished) {
            Err(Obstacle::Unfinished)
        } else {
            compatible
        };
        let verdict = verdict.and_then(|()| {
            let reads = self.reads.take().unwrap_or_else(|| {
                Reads::in_statements(names, std::slice::from_ref(&last.statement), &[])
            });
            let verdict = self.is_read_in_step(names, item, first, last, &reads);
            self.reads = Some(reads);
            verdict
        });
        self.obstacles.extend(
            verdict
                .err()
                .map(|obstacle| (item.statement.key(), last.statement.key(), obstacle)),
        );
        verdict.is_ok()
    }

    fn refused(&mut self, first: Name, second: Name, barrier: Barrier) {
        self.obstacles
            .push((first, second, Obstacle::Order(barrier)));
    }

    fn merge(
        &mut self,
        names: &mut Names,
        mut producer: Statement<L>,
        mut consumer: Statement<L>,
    ) -> Statement<L> {
        if let (Expression::Map(first), Expression::Map(second)) =
            (&mut producer.expression, &mut consumer.expression)
        {
            let rows: FxHashMap<Name, Atom> = first
                .shares()
                .filter(|(output, ..)| matches!(output, Output::Collect))
                .map(|(_, taken, given)| {
                    (producer.names[given.start], first.body.results[taken.start])
                })
                .collect();
            second.body.for_each_statement_mut(&mut |statement| {
                if let Expression::Index { array, slice } = &statement.expression
                    && let Some(&row) = rows.get(array)
                {
                    statement.expression = match row {
                        Atom::Name(array) if slice.len() > 1 => Expression::Index {
                            array,
                            slice: slice[1..].to_vec(),
                        },
                        element => Expression::Atom(element),
                    };
                }
            });
            Substitution::from_iter([(second.index(), first.index())])
                .apply_to_block(names, &mut second.body);
            first.body.parameters.extend(second.accumulators());
            first.body.statements.append(&mut second.body.statements);
            first.body.results.append(&mut second.body.results);
            first.outputs.append(&mut second.outputs);
            first.parallelism = second.parallelism;
        }
        producer.names.append(&mut consumer.names);
        Statement {
            origin: consumer.origin,
            ..producer
        }
    }
}
