//! The free variables of statements and blocks.

use super::{fact, for_each_own_use, for_each_size, variable};
use crate::{Block, Language, Name, Names, Statement};
use arrc_analyses::{Region, Table, scope::Regions};
use rustc_hash::FxHashMap;

/// What each part of a block takes from outside itself: operands, guards, and sizes in types. Answers are sorted.
pub struct Scopes {
    free: Table<Region, Name>,
    /// The region of each statement that has blocks. Theirs follow it, in order.
    regions: FxHashMap<Name, Region>,
    /// A statement with no blocks binds nothing within itself, so its uses are its free variables.
    simple: Table<Name, Name>,
}

#[derive(Default)]
struct Extractor {
    facts: Regions,
    regions: FxHashMap<Name, Region>,
    simple: Vec<(Name, Name)>,
    last: u32,
}

impl Extractor {
    fn block<L: Language>(&mut self, names: &Names, block: &Block<L>, region: Region) {
        let mut uses: Vec<Name> = block.results.iter().filter_map(|result| result.name()).collect();
        for_each_size(names, &block.parameters, &mut |size| uses.push(size));
        let binders = block.parameters.iter().chain(block.statements.iter().flat_map(|statement| &statement.names));
        self.facts.binds.extend(binders.map(|&name| (region, fact(name))));
        for statement in &block.statements {
            let blocks = statement.expression.blocks();
            if blocks.is_empty() {
                for_each_own_use(names, statement, &mut |name| {
                    uses.push(name);
                    self.simple.push((statement.key(), name));
                });
                continue;
            }
            let own = Region(self.last + 1);
            self.last = own.0 + blocks.len() as u32;
            self.regions.insert(statement.key(), own);
            self.facts.parent.push((own, region));
            for_each_own_use(names, statement, &mut |name| self.facts.uses.push((own, fact(name))));
            for (inner, number) in blocks.into_iter().zip(own.0 + 1..) {
                self.facts.parent.push((Region(number), own));
                self.block(names, inner, Region(number));
            }
        }
        uses.sort_unstable();
        uses.dedup();
        self.facts.uses.extend(uses.into_iter().map(|name| (region, fact(name))));
    }
}

impl Scopes {
    pub fn of<L: Language>(names: &Names, block: &Block<L>) -> Self {
        let mut extractor = Extractor::default();
        extractor.block(names, block, Region(0));
        let Extractor { facts, regions, simple, .. } = extractor;
        Self { free: facts.free().map(variable), regions, simple: simple.into_iter().collect() }
    }

    /// The free variables of the block itself.
    pub fn free(&self) -> &[Name] {
        self.free.get(Region(0))
    }

    /// The free variables of a statement at any depth of the block.
    pub fn free_in_statement<L: Language>(&self, statement: &Statement<L>) -> &[Name] {
        match self.regions.get(&statement.key()) {
            Some(&region) => self.free.get(region),
            None => self.simple.get(statement.key()),
        }
    }

    /// The free variables of one of a statement's [blocks](crate::Expression::blocks).
    pub fn free_in_block<L: Language>(&self, statement: &Statement<L>, position: usize) -> &[Name] {
        self.regions.get(&statement.key()).map_or(&[], |region| self.free.get(Region(region.0 + 1 + position as u32)))
    }
}
