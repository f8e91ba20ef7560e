//! Where each name is used for the last time.

use super::facts::{fact, variable};
use super::scopes::Scopes;
use crate::language::Language;
use crate::names::Names;
use crate::tree::{Block, Statement};
use crate::types::Name;
use arrc_analyses::{Point, Region, Table, liveness};
use rustc_hash::FxHashMap;

/// Last uses of names. Memory may outlive its name, through [`Aliases`](super::Aliases).
pub struct Liveness {
    points: FxHashMap<Name, Point>,
    last_uses: Table<Point, Name>,
}

struct Extractor<'a> {
    scopes: &'a Scopes,
    facts: liveness::Facts,
    points: FxHashMap<Name, Point>,
    clock: u32,
}

impl Extractor<'_> {
    fn point(&mut self) -> Point {
        self.clock += 1;
        Point(self.clock)
    }

    fn block<L: Language>(&mut self, block: &Block<L>) {
        let start = self.point();
        let region = Region(start.0);
        self.facts.binds.extend(
            block
                .parameters
                .iter()
                .map(|&name| (region, start, fact(name))),
        );
        for statement in &block.statements {
            let at = self.point();
            self.points.insert(statement.key(), at);
            self.facts
                .binds
                .extend(statement.names.iter().map(|&name| (region, at, fact(name))));
            self.facts.uses.extend(
                self.scopes
                    .free_in_statement(statement)
                    .iter()
                    .map(|&name| (region, at, fact(name))),
            );
            statement
                .expression
                .blocks()
                .into_iter()
                .for_each(|inner| self.block(inner));
        }
        let end = self.point();
        self.facts.uses.extend(
            block
                .results
                .iter()
                .filter_map(|result| result.name())
                .map(|name| (region, end, fact(name))),
        );
    }
}

impl Liveness {
    pub fn of<L: Language>(names: &Names, block: &Block<L>) -> Self {
        Self::with_scopes(&Scopes::of(names, block), block)
    }

    /// As [`Self::of`], for a caller that has the block's scopes already.
    pub fn with_scopes<L: Language>(scopes: &Scopes, block: &Block<L>) -> Self {
        let mut extractor = Extractor {
            scopes,
            facts: liveness::Facts::default(),
            points: FxHashMap::default(),
            clock: 0,
        };
        extractor.block(block);
        Self {
            points: extractor.points,
            last_uses: extractor.facts.last_uses().map(variable),
        }
    }

    pub(crate) fn statement_at(&self, point: Point) -> Option<Name> {
        self.points
            .iter()
            .find_map(|(key, own)| (*own == point).then_some(*key))
    }

    /// The names that the statement's own block binds and does not use after it, sorted. Those of the
    /// statement's results that nothing uses are among them; the block's results never are.
    pub fn last_used_in<L: Language>(&self, statement: &Statement<L>) -> &[Name] {
        self.points
            .get(&statement.key())
            .map_or(&[], |&point| self.last_uses.get(point))
    }
}
