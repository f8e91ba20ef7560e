//! Which statements can run where the program would not have run them?
//!
//! A missing check proves nothing, since the simplifier may have removed it for a reason that holds only
//! inside the loop. So a statement is harmless only by its form: each index is that of a loop over the very
//! dimension that it indexes, and it does no more work than the arrays that it reads have elements.

use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A constant size up to this is no great cost.
pub(super) const SMALL: i128 = 64;

/// An index, and the bound that it stays below.
pub(super) type Level = (Name, Atom);

/// The levels that an expression puts around its first block.
pub(super) fn levels<L: Language>(expression: &Expression<L>) -> Vec<Level> {
    match (expression, expression.as_map()) {
        (
            Expression::Loop {
                form: LoopForm::For(count),
                body,
                ..
            },
            _,
        ) => vec![(body.parameters[0], *count)],
        (_, Some(map)) => map
            .indices()
            .iter()
            .copied()
            .zip(map.space.iter().copied())
            .collect(),
        _ => Vec::new(),
    }
}

fn is_small(size: Atom) -> bool {
    size.integer()
        .is_some_and(|size| (0..=SMALL).contains(&size))
}

/// What holds at the place to which statements move.
pub(super) struct Surroundings {
    levels: Vec<Level>,
    /// The shapes of the function's parameters and of their rows. Another such array is no great cost.
    shapes: FxHashSet<Vec<Atom>>,
}

impl Surroundings {
    pub fn new(names: &Names, parameters: &[Name]) -> Self {
        let shapes = parameters.iter().map(|&parameter| names.shape(parameter));
        let rows = shapes
            .clone()
            .flat_map(|shape| (0..shape.len()).map(|start| shape[start..].to_vec()));
        Self {
            levels: Vec::new(),
            shapes: rows
                .chain(shapes.flatten().map(|&size| vec![size]))
                .collect(),
        }
    }

    pub fn enter(&mut self, levels: &[Level]) {
        self.levels.extend(levels);
    }

    pub fn leave(&mut self, levels: &[Level]) {
        self.levels.truncate(self.levels.len() - levels.len());
    }

    pub fn is_positive(&self, count: Atom) -> bool {
        count.integer().is_some_and(|count| count > 0)
            || self.levels.iter().any(|&(_, bound)| bound == count)
    }

    /// The arrays that are free in the statement must be real ones, not views past an array's end.
    pub fn is_harmless<L: Language>(&self, names: &Names, statement: &Statement<L>) -> bool {
        let mut judge = Judge {
            names,
            around: self,
            levels: Vec::new(),
            depths: FxHashMap::default(),
            covered: Vec::new(),
        };
        judge.statement(statement)
    }
}

struct Judge<'a> {
    names: &'a Names,
    around: &'a Surroundings,
    /// The maps of the statement itself around the part at hand.
    levels: Vec<Level>,
    /// For each array that the statement builds on its way, how many of those lie around it.
    depths: FxHashMap<Name, usize>,
    /// For each of the levels, whether a read has been seen that takes another element in each of its iterations.
    covered: Vec<bool>,
}

impl Judge<'_> {
    fn is_within(&self, dimension: Dimension, size: Atom) -> bool {
        match dimension {
            Dimension::At(Atom::Name(index)) => self
                .levels
                .iter()
                .chain(&self.around.levels)
                .any(|&level| level == (index, size)),
            Dimension::At(index) => index
                .integer()
                .zip(size.integer())
                .is_some_and(|(at, size)| (0..size).contains(&at)),
            range => range == Dimension::all(size),
        }
    }

    fn block<L: Language>(&mut self, block: &Block<L>) -> bool {
        block
            .statements
            .iter()
            .all(|statement| self.statement(statement))
    }

    fn statement<L: Language>(&mut self, statement: &Statement<L>) -> bool {
        let (ty, is_outermost) = (self.names.ty(statement.key()), self.levels.is_empty());
        match &statement.expression {
            Expression::Scalar(..) => true,
            Expression::Index { array, slice } => {
                let start = self.depths.get(array).map_or(0, |&depth| depth);
                let moves = |&&(index, width): &&Level| {
                    is_small(width) || slice.contains(&Dimension::At(index.into()))
                };
                let count = self.levels[start..].iter().take_while(moves).count();
                self.covered[start..start + count].fill(true);
                (is_outermost || ty.is_scalar())
                    && slice
                        .iter()
                        .zip(self.names.shape(*array))
                        .all(|(&dimension, &size)| self.is_within(dimension, size))
            }
            Expression::Atom(_) | Expression::Literal(_) | Expression::Constants(_) => {
                is_outermost || ty.shape().iter().all(|&size| is_small(size))
            }
            Expression::Transpose { .. } | Expression::Copy(_) => is_outermost,
            Expression::Reshape(_) | Expression::Concat(_) => {
                is_outermost && statement.guards.is_empty()
            }
            Expression::Iota { .. } | Expression::Replicate(_) => {
                ty.shape().iter().all(|&size| is_small(size))
                    || is_outermost && self.around.shapes.contains(ty.shape())
            }
            Expression::If {
                then, otherwise, ..
            } => self.block(then) && self.block(otherwise),
            Expression::Map(map) => {
                self.depths.extend(
                    statement
                        .names
                        .iter()
                        .map(|&name| (name, self.levels.len())),
                );
                self.levels.push((map.index(), map.width()));
                self.covered.push(
                    is_small(map.width())
                        || is_outermost && self.around.shapes.contains(&map.space),
                );
                let is_harmless = statement
                    .expression
                    .blocks()
                    .into_iter()
                    .all(|block| self.block(block));
                self.levels.pop();
                self.covered.pop() == Some(true) && is_harmless
            }
            _ => false,
        }
    }
}
