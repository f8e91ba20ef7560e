//! Finds what the points of a launch could share if they were computed a tile at a time.

use crate::rewrite::*;
use arrc_ir::{
    query::{Scopes, Variance},
    *,
};

pub const ROW: usize = 0;
pub const COLUMN: usize = 1;

/// The reductions of a launch that can be computed for a whole tile at once.
pub struct Products<'a, L: Language = Tiled> {
    pub reductions: Vec<(&'a Statement<L>, &'a Map<L>)>,
    /// In a launch without loops, the reads that cross the rows of their array, as in a transposition.
    pub turned: Vec<&'a Statement<L>>,
    pub is_one_row: bool,
    /// The indices of the launch's rows and columns.
    pub indices: [Name; 2],
    /// Of the launch's body.
    pub scopes: Scopes,
    variance: Variance,
}

impl<'a, L: Language> Products<'a, L> {
    pub fn of(names: &Names, launch: &'a Map<L>) -> Option<Self> {
        let ([.., row, column], false) = (launch.indices(), allocates(names, &launch.body)) else {
            return None;
        };
        let inner = || {
            launch
                .body
                .statements
                .iter()
                .filter_map(|statement| Some((statement, statement.expression.as_map()?)))
        };
        let indices = launch
            .body
            .parameters
            .iter()
            .copied()
            .chain(inner().map(|(_, map)| map.index()));
        let scopes = Scopes::of(names, &launch.body);
        let variance = Variance::of(&scopes, &launch.body, indices);
        let is_one_row = launch.space[launch.space.len() - 2].integer() == Some(1);
        let mut products = Self {
            reductions: Vec::new(),
            turned: Vec::new(),
            is_one_row,
            indices: [*row, *column],
            scopes,
            variance,
        };
        for (statement, map) in inner() {
            let reads = |side| {
                map.body.statements.iter().any(|read| {
                    matches!(read.expression, Expression::Index { .. })
                        && products.is_shared(read.key(), map, side)
                })
            };
            let prelude = products.prelude(launch, statement);
            let is_plain = |before: &&Statement<L>| {
                !before.any(&mut |inner| {
                    matches!(
                        inner.expression,
                        Expression::Map(_) | Expression::Accumulate { .. }
                    )
                })
            };
            // All threads of a workgroup must take the same number of steps.
            let uniform = !products.scopes.binds(map.width());
            if uniform
                && map
                    .outputs
                    .iter()
                    .all(|output| matches!(output, Output::Reduce(_)))
                && prelude.iter().all(is_plain)
                && reads(ROW)
                && (is_one_row || reads(COLUMN))
            {
                products.reductions.push((statement, map));
            }
        }
        if !has_loops(&launch.body) && !is_one_row && launch.accumulators().is_empty() {
            products.turned = launch
                .body
                .statements
                .iter()
                .filter(|read| products.is_turned(names, read))
                .collect();
        }
        (products.reductions.len() + products.turned.len() > 0).then_some(products)
    }

    pub fn varies_with(&self, name: Name, index: Name) -> bool {
        self.variance.varies_with(name, index)
    }

    /// Whether a value changes with the reduction's index and along one side of the tile, but not the other.
    fn is_shared(&self, name: Name, reduction: &Map<L>, side: usize) -> bool {
        let along = if self.is_one_row {
            side == ROW
        } else {
            self.varies_with(name, self.indices[side])
        };
        along
            && self.varies_with(name, reduction.index())
            && !self.varies_with(name, self.indices[1 - side])
    }

    fn is_turned(&self, names: &Names, read: &Statement<L>) -> bool {
        let Expression::Index { slice, .. } = &read.expression else {
            return false;
        };
        let Some(Dimension::At(Atom::Name(last))) = slice.last() else {
            return false;
        };
        let [row, column] = self.indices;
        names.ty(read.key()).is_scalar()
            && self.varies_with(*last, row)
            && !self.varies_with(*last, column)
            && self.varies_with(read.key(), column)
    }

    /// How many statements a reduction runs for each point of a tile.
    pub fn shared_work(&self, reduction: &Map<L>) -> usize {
        let own = reduction.body.statements.iter().filter(|statement| {
            self.indices
                .iter()
                .all(|index| self.varies_with(statement.key(), *index))
        });
        let cost = |statement: &Statement<L>| {
            1 + statement
                .expression
                .blocks()
                .into_iter()
                .map(Block::size)
                .sum::<usize>()
        };
        own.map(cost).sum::<usize>()
            + reduction
                .outputs
                .iter()
                .filter_map(Output::monoid)
                .map(|monoid| monoid.operator.size())
                .sum::<usize>()
    }

    /// The scalars that are shared along one side and used by what is not: the ones worth staging.
    pub fn frontier(&self, names: &Names, reduction: &Map<L>, side: usize) -> Vec<Name> {
        let users = reduction
            .body
            .statements
            .iter()
            .filter(|statement| !self.is_shared(statement.key(), reduction, side));
        let used =
            users.flat_map(|statement| self.scopes.free_in_statement(statement).iter().copied());
        let mut frontier: Vec<Name> = used
            .chain(
                reduction
                    .body
                    .results
                    .iter()
                    .filter_map(|result| result.name()),
            )
            .collect();
        frontier
            .retain(|name| self.is_shared(*name, reduction, side) && names.ty(*name).is_scalar());
        frontier.sort_unstable();
        frontier.dedup();
        frontier
    }

    /// The statements of the launch that must run before one of its reductions.
    pub fn prelude<'b>(
        &self,
        launch: &'b Map<L>,
        reduction: &Statement<L>,
    ) -> Vec<&'b Statement<L>> {
        self.needed(&launch.body, self.scopes.free_in_statement(reduction), &[])
    }

    /// The statements of a block that it takes to compute `wanted`, when `known` need no computing.
    pub fn needed<'b>(
        &self,
        block: &'b Block<L>,
        wanted: &[Name],
        known: &[Name],
    ) -> Vec<&'b Statement<L>> {
        self.scopes
            .needed_statements(&block.statements, wanted.iter().copied(), known)
    }
}
