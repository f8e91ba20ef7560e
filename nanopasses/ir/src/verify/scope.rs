//! Extracts where each name is in scope and where it is used. A point is numbered for each statement,
//! and for the start and the end of each block.

use super::fault::Fault;
use crate::language::Language;
use crate::names::Names;
use crate::query::{fact, for_each_own_use, for_each_size, variable};
use crate::tree::{Block, Function};
use crate::types::Name;
use arrc_analyses::Point;
use arrc_analyses::scope::{self, Bindings};

struct Extractor<'a> {
    names: &'a Names,
    facts: Bindings,
    /// The statement that each point belongs to.
    owners: Vec<Option<Name>>,
}

impl Extractor<'_> {
    fn point(&mut self, owner: Option<Name>) -> Point {
        self.owners.push(owner);
        Point(self.owners.len() as u32 - 1)
    }

    fn block<L: Language>(&mut self, block: &Block<L>, owner: Option<Name>) {
        let start = self.point(owner);
        for_each_size(self.names, &block.parameters, &mut |size| {
            self.facts.uses.push((start, fact(size)))
        });
        let mut bound: Vec<(Name, Point)> = block
            .parameters
            .iter()
            .map(|&name| (name, self.point(owner)))
            .collect();
        for statement in &block.statements {
            let key = Some(statement.key());
            let at = self.point(key);
            for_each_own_use(self.names, statement, &mut |name| {
                self.facts.uses.push((at, fact(name)))
            });
            statement
                .expression
                .blocks()
                .into_iter()
                .for_each(|inner| self.block(inner, key));
            bound.extend(statement.names.iter().map(|&name| (name, self.point(key))));
        }
        let (results, end) = (self.point(owner), self.point(owner));
        self.facts.uses.extend(
            block
                .results
                .iter()
                .filter_map(|result| result.name())
                .map(|name| (results, fact(name))),
        );
        self.facts.visible.extend(
            bound
                .into_iter()
                .map(|(name, from)| (fact(name), from, end)),
        );
    }
}

/// The facts, and the statement that each point belongs to.
pub(super) fn facts<L: Language>(
    names: &Names,
    function: &Function<L>,
) -> (Bindings, Vec<Option<Name>>) {
    let mut extractor = Extractor {
        names,
        facts: Bindings::default(),
        owners: Vec::new(),
    };
    extractor.block(&function.body, None);
    let results: Vec<Name> = function.results.iter().map(|result| result.name).collect();
    let signature = extractor.point(None);
    for_each_size(names, &results, &mut |size| {
        if !function.body.parameters.contains(&size) {
            extractor.facts.uses.push((signature, fact(size)));
        }
    });
    (extractor.facts, extractor.owners)
}

pub(super) fn check<L: Language>(names: &Names, function: &Function<L>) -> Result<(), Fault> {
    let (bindings, owners) = facts(names, function);
    let Some(&(at, name, fault)) = bindings.check().first() else {
        return Ok(());
    };
    Err(Fault::new(owners[at.0 as usize], move |s| match fault {
        scope::Fault::Unknown => format!("`{}` is not in scope", s.atom(variable(name))),
        scope::Fault::Rebound => format!("`{}` is bound twice", s.atom(variable(name))),
    }))
}
