//! Lays out the copies of some helpers as the turns of one loop.

use super::stretches::Stretch;
use arrc_ir::query::{Aliases, LastNeeds, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// One copy, and the statements between it and the next.
pub struct Turn<'a> {
    /// Which of the loop's helpers it is a copy of.
    pub helper: usize,
    pub copy: &'a [Statement<Tiled>],
    pub between: &'a [Statement<Tiled>],
    /// Those of the copy's operands that differ among its helper's copies, or that the loop binds.
    pub arguments: Vec<Atom>,
    /// For each name that the copy binds, whether anything after it needs that.
    pub leaving: Vec<bool>,
    /// What the turn binds that is needed after the next copy.
    pub lasting: Vec<Name>,
}

pub fn bound(statements: &[Statement<Tiled>]) -> impl Iterator<Item = Name> {
    statements
        .iter()
        .flat_map(|statement| statement.names.iter().copied())
}

/// From the first statement of these helpers' copies to the last.
pub fn extent(helpers: &[Vec<Stretch>]) -> Range<usize> {
    let ranges = || helpers.iter().flatten().map(|copy| &copy.range);
    let start = ranges().map(|range| range.start).min();
    start.unwrap_or(0)..ranges().map(|range| range.end).max().unwrap_or(0)
}

/// Gives nothing if more than scalars would have to be carried, or the loop would consume what is free in it.
pub fn turns<'a>(
    names: &Names,
    (scopes, aliases, needs): (&Scopes, &Aliases, &LastNeeds),
    block: &'a Block<Tiled>,
    helpers: &[Vec<Stretch>],
) -> Option<Vec<Turn<'a>>> {
    let within: FxHashSet<Name> = bound(&block.statements[extent(helpers)]).collect();
    let mut copies = Vec::new();
    for (helper, own) in helpers.iter().enumerate() {
        let changes = |&position: &usize| {
            let first = own[0].operands[position];
            within.contains(&first) || own.iter().any(|copy| copy.operands[position] != first)
        };
        let positions: Vec<usize> = (0..own[0].operands.len()).filter(changes).collect();
        copies.extend(own.iter().map(|copy| {
            let arguments = positions
                .iter()
                .map(|&position| copy.operands[position].into());
            (copy.range.clone(), helper, arguments.collect::<Vec<Atom>>())
        }));
    }
    copies.sort_by_key(|(range, ..)| range.start);
    let is_needed = |name: Name, from: usize| needs.position(name) >= Some(from);
    let mut turns = Vec::new();
    let mut copies = copies.into_iter().peekable();
    while let Some((own, helper, arguments)) = copies.next() {
        let next = copies
            .peek()
            .map_or(own.end..own.end, |(next, ..)| next.clone());
        let copy = &block.statements[own.clone()];
        let between = &block.statements[own.end..next.start];
        let leaving = bound(copy).filter(|&name| is_needed(name, own.end));
        let mut leaving = leaving.chain(bound(between).filter(|&name| is_needed(name, next.start)));
        let inner: FxHashSet<Name> = bound(between).collect();
        let mut free = between
            .iter()
            .flat_map(|statement| scopes.free_in_statement(statement));
        if leaving.any(|name| !names.ty(name).is_scalar())
            || free.any(|name| !inner.contains(name) && aliases.is_ever_consumed(*name))
        {
            return None;
        }
        turns.push(Turn {
            helper,
            copy,
            between,
            arguments,
            leaving: bound(copy).map(|name| is_needed(name, own.end)).collect(),
            lasting: bound(copy)
                .chain(bound(between))
                .filter(|&name| is_needed(name, next.end))
                .collect(),
        });
    }
    Some(turns)
}
