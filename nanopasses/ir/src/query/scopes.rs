//! What statements and blocks take from outside, what they bind, and which statements some names need.

use super::facts::{fact, for_each_own_use, for_each_size, running, value, variable};
use crate::language::Language;
use crate::names::Names;
use crate::tree::{Block, Statement};
use crate::types::{Atom, Name};
use arrc_analyses::{Region, Table, liveness, scope::Regions, variance};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// What each part of a block takes from outside itself: operands, guards, and sizes in types. Answers are sorted.
pub struct Scopes {
    facts: Regions,
    bound: OnceCell<Table<Region, Name>>,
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
        let mut uses: Vec<Name> = block
            .results
            .iter()
            .filter_map(|result| result.name())
            .collect();
        for_each_size(names, &block.parameters, &mut |size| uses.push(size));
        let binders = block.parameters.iter().chain(
            block
                .statements
                .iter()
                .flat_map(|statement| &statement.names),
        );
        self.facts
            .binds
            .extend(binders.map(|&name| (region, fact(name))));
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
            for_each_own_use(names, statement, &mut |name| {
                self.facts.uses.push((own, fact(name)))
            });
            for (inner, number) in blocks.into_iter().zip(own.0 + 1..) {
                self.facts.parent.push((Region(number), own));
                self.block(names, inner, Region(number));
            }
        }
        uses.sort_unstable();
        uses.dedup();
        self.facts
            .uses
            .extend(uses.into_iter().map(|name| (region, fact(name))));
    }
}

impl Scopes {
    pub fn of<L: Language>(names: &Names, block: &Block<L>) -> Self {
        let mut extractor = Extractor::default();
        extractor.block(names, block, Region(0));
        let Extractor {
            facts,
            regions,
            simple,
            ..
        } = extractor;
        Self {
            free: facts.free().map(variable),
            facts,
            bound: OnceCell::new(),
            regions,
            simple: simple.into_iter().collect(),
        }
    }

    /// The statement that a region is, or is a block of.
    pub(crate) fn owner(&self, region: u32) -> Option<Name> {
        let earlier = self.regions.iter().filter(|(_, own)| own.0 <= region);
        earlier.max_by_key(|(_, own)| own.0).map(|(key, _)| *key)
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
        self.regions.get(&statement.key()).map_or(&[], |region| {
            self.free.get(Region(region.0 + 1 + position as u32))
        })
    }

    fn is_bound_in(&self, region: Region, value: Atom) -> bool {
        let bound = self
            .bound
            .get_or_init(|| self.facts.bound_within().map(variable))
            .get(region);
        value
            .name()
            .is_some_and(|name| bound.binary_search(&name).is_ok())
    }

    /// Whether the block itself binds a value, as a parameter or at any depth.
    pub fn binds(&self, value: impl Into<Atom>) -> bool {
        self.is_bound_in(Region(0), value.into())
    }

    /// Whether one of a statement's blocks binds a value, as a parameter or at any depth.
    pub fn is_bound_within<L: Language>(
        &self,
        statement: &Statement<L>,
        value: impl Into<Atom>,
    ) -> bool {
        self.is_bound_within_key(statement.key(), value)
    }

    /// As [`Self::is_bound_within`], for the statement that had this [key](Statement::key).
    pub fn is_bound_within_key(&self, key: Name, value: impl Into<Atom>) -> bool {
        self.regions
            .get(&key)
            .is_some_and(|&region| self.is_bound_in(region, value.into()))
    }

    /// Those of the statements that it takes to compute `wanted`, in their order, when `known` need no computing.
    pub fn needed_statements<'a, L: Language>(
        &self,
        statements: impl IntoIterator<Item = &'a Statement<L>>,
        wanted: impl IntoIterator<Item = Name>,
        known: &[Name],
    ) -> Vec<&'a Statement<L>> {
        let (mut statements, mut requires) = (Vec::from_iter(statements), Vec::new());
        for &statement in &statements {
            let computed = statement.names.iter().filter(|name| !known.contains(name));
            requires.extend(computed.map(|&name| (value(name), running(statement))));
            requires.extend(
                self.free_in_statement(statement)
                    .iter()
                    .map(|&free| (running(statement), value(free))),
            );
        }
        let needed = liveness::needed(wanted.into_iter().map(value), requires);
        statements.retain(|statement| needed.contains(&running(statement)));
        statements
    }

    /// The names that it takes to compute `wanted`, looking through only those statements that `binder` gives.
    pub fn needed_names<'a, L: Language>(
        &self,
        binder: impl Fn(Name) -> Option<&'a Statement<L>>,
        wanted: impl IntoIterator<Item = Name>,
    ) -> Vec<Name> {
        let operands = |name| {
            let free = binder(variable(name)).map(|statement| self.free_in_statement(statement));
            free.into_iter().flatten().map(|&free| fact(free))
        };
        let needed = liveness::needed_on_demand(wanted.into_iter().map(fact), operands);
        let mut needed: Vec<Name> = needed.into_iter().map(variable).collect();
        needed.sort_unstable();
        needed
    }

    /// Those of the statements that use none of `names`, directly or through each other, in their order.
    pub fn independent_statements<'a, L: Language>(
        &self,
        statements: impl IntoIterator<Item = &'a Statement<L>>,
        names: impl IntoIterator<Item = Name>,
    ) -> Vec<&'a Statement<L>> {
        let (mut statements, mut flows) = (Vec::from_iter(statements), Vec::new());
        for &statement in &statements {
            flows.extend(
                self.free_in_statement(statement)
                    .iter()
                    .map(|&free| (value(free), running(statement))),
            );
            flows.extend(
                statement
                    .names
                    .iter()
                    .map(|&name| (running(statement), value(name))),
            );
        }
        let dependent = variance::dependent(names.into_iter().map(value), flows);
        statements.retain(|statement| !dependent.contains(&running(statement)));
        statements
    }
}
