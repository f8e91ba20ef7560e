//! Brings two statements of a block together, so that a rule can make them one.
//!
//! The merged statement stands where the second did. Statements between the two that depend on the first move
//! behind it, and nothing moves past a statement that consumes what it reads.

use arrc_ir::query::{Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many statements back one looks for a partner, which keeps a pass linear.
const WINDOW: usize = 128;
/// How many statements one takes in during a round. A merge costs as much as the two are long.
const MOST_PARTS: usize = 64;

/// A statement, with what the analyses say of it.
pub(crate) struct Item<L: Language> {
    pub statement: Statement<L>,
    pub free: FxHashSet<Name>,
    /// The roots that it consumes.
    consumes: Vec<Name>,
    /// How many of the round's statements it is made of.
    parts: usize,
}

/// Why two statements cannot be brought together.
#[derive(Clone, Copy)]
pub(crate) enum Barrier {
    /// This statement needs the first, and the second needs it.
    Between(Name),
    /// The first reads `array`, whose `root` a statement consumes before the second ends.
    Consumed { array: Name, root: Name, by: Name },
}

pub(crate) trait Rule<L: Language> {
    /// Whether the statement may be the second of a pair. It is asked before any pair with it is.
    fn begin(&mut self, second: &Item<L>) -> bool;
    fn accepts(&mut self, names: &Names, first: &Item<L>, second: &Item<L>) -> bool;
    /// Hears why a pair that it accepted stays apart.
    fn refused(&mut self, _first: Name, _second: Name, _barrier: Barrier) {}
    /// The result binds the names of both, other than those that the second consumed. It needs no guards.
    fn merge(
        &mut self,
        names: &mut Names,
        first: Statement<L>,
        second: Statement<L>,
    ) -> Statement<L>;
}

struct Merger<'a, L: Language> {
    names: &'a mut Names,
    scopes: Scopes,
    aliases: Aliases,
    rule: &'a mut dyn Rule<L>,
    changed: bool,
}

/// Merges the outermost pairs that it can, and tells whether there were any.
pub(crate) fn merge_pairs<L: Language>(
    program: &mut Program<L>,
    function: usize,
    rule: &mut dyn Rule<L>,
) -> bool {
    let aliases = Aliases::of(program, &program.functions[function]);
    let (names, body) = (&mut program.names, &mut program.functions[function].body);
    let mut merger = Merger {
        scopes: Scopes::of(names, body),
        names,
        aliases,
        rule,
        changed: false,
    };
    merger.block(body);
    merger.changed
}

impl<L: Language> Item<L> {
    pub fn feeds(&self, other: &Self) -> bool {
        self.statement
            .names
            .iter()
            .any(|name| other.free.contains(name))
    }
}

impl<L: Language> Merger<'_, L> {
    fn block(&mut self, block: &mut Block<L>) {
        let mut items: Vec<Item<L>> = Vec::new();
        for statement in std::mem::take(&mut block.statements) {
            let free = self
                .scopes
                .free_in_statement(&statement)
                .iter()
                .copied()
                .collect();
            let mut item = Item {
                free,
                consumes: self.aliases.consumed_in(&statement),
                statement,
                parts: 1,
            };
            let mut postponed = Vec::new();
            while let Some((position, dependants)) = self.find_partner(&items, &item) {
                let mut behind: Vec<_> = dependants
                    .into_iter()
                    .rev()
                    .map(|dependant| items.remove(dependant))
                    .collect();
                behind.reverse();
                behind.append(&mut postponed);
                postponed = behind;
                item = self.merge(items.remove(position), item);
            }
            items.push(item);
            items.append(&mut postponed);
        }
        for Item {
            mut statement,
            parts,
            ..
        } in items
        {
            // What the analyses say of the inside of a merged statement is stale, so that waits for the next round.
            if parts == 1 {
                statement
                    .expression
                    .blocks_mut()
                    .into_iter()
                    .for_each(|inner| self.block(inner));
            }
            block.statements.push(statement);
        }
    }

    /// The position of a statement that can merge with the last, and of those that must move behind them.
    fn find_partner(&mut self, items: &[Item<L>], last: &Item<L>) -> Option<(usize, Vec<usize>)> {
        if !self.rule.begin(last) {
            return None;
        }
        for position in (items.len().saturating_sub(WINDOW)..items.len()).rev() {
            if items[position].parts + last.parts <= MOST_PARTS
                && self.rule.accepts(self.names, &items[position], last)
            {
                match self.dependants(items, position, last) {
                    Ok(dependants) => return Some((position, dependants)),
                    Err(barrier) => self.rule.refused(
                        items[position].statement.key(),
                        last.statement.key(),
                        barrier,
                    ),
                }
            }
        }
        None
    }

    /// Whether one statement consumes an array that another reads.
    fn destroys(&self, consumer: &Item<L>, reader: &Item<L>) -> Option<Barrier> {
        if consumer.consumes.is_empty() {
            return None;
        }
        let lost = |&array: &Name| {
            let root = self
                .aliases
                .roots(array)
                .into_iter()
                .find(|root| consumer.consumes.contains(root))?;
            Some((array, root))
        };
        let (array, root) = reader
            .free
            .iter()
            .filter(|&&array| self.aliases.is_ever_consumed(array))
            .filter_map(lost)
            .min()?;
        Some(Barrier::Consumed {
            array,
            root,
            by: consumer.statement.key(),
        })
    }

    /// The statements after `position` that depend on it, if they and it can all move behind the others.
    fn dependants(
        &self,
        items: &[Item<L>],
        position: usize,
        last: &Item<L>,
    ) -> Result<Vec<usize>, Barrier> {
        let (first, mut moving, mut pending) = (&items[position], Vec::new(), FxHashMap::default());
        let needs = |item: &Item<L>, pending: &FxHashMap<Name, Barrier>| {
            item.free
                .iter()
                .filter(|name| pending.contains_key(name))
                .min()
                .map(|name| pending[name])
        };
        for (later, item) in items.iter().enumerate().skip(position + 1) {
            let uses_first = first
                .feeds(item)
                .then_some(Barrier::Between(item.statement.key()));
            // A statement that consumes what a moving one reads has to move too, to stay behind it.
            let overwrites = || {
                [position]
                    .iter()
                    .chain(&moving)
                    .find_map(|&moved| self.destroys(item, &items[moved]))
            };
            if let Some(reason) = uses_first
                .or_else(|| needs(item, &pending))
                .or_else(overwrites)
            {
                moving.push(later);
                pending.extend(item.statement.names.iter().map(|&name| (name, reason)));
            }
        }
        let clashes = |&moved: &usize| {
            self.destroys(last, &items[moved])
                .or_else(|| self.destroys(&items[moved], last))
        };
        match self
            .destroys(last, first)
            .or_else(|| needs(last, &pending))
            .or_else(|| moving.iter().find_map(clashes))
        {
            Some(barrier) => Err(barrier),
            None => Ok(moving),
        }
    }

    fn merge(&mut self, first: Item<L>, second: Item<L>) -> Item<L> {
        let (mut free, mut consumes) = (first.free, first.consumes);
        free.extend(
            second
                .free
                .into_iter()
                .filter(|name| !first.statement.names.contains(name)),
        );
        consumes.extend(second.consumes);
        let guards = [&first.statement.guards[..], &second.statement.guards].concat();
        let statement = Statement {
            guards,
            ..self
                .rule
                .merge(self.names, first.statement, second.statement)
        };
        self.changed = true;
        Item {
            statement,
            free,
            consumes,
            parts: first.parts + second.parts,
        }
    }
}
