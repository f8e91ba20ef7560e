//! Cuts a block wherever only scalars cross, and finds the stretches that are the same code on other scalars.

use crate::rewrite::builds_array;
use arrc_ir::query::{LastNeeds, Scopes};
use arrc_ir::*;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// A stretch with less than this part of the least saving is not worth a turn of a loop.
const SMALLEST_PART: usize = 8;

pub struct Stretch {
    /// The positions of its statements.
    pub range: Range<usize>,
    /// The scalars that it takes from outside, in order of appearance.
    pub operands: Vec<Name>,
    weight: usize,
}

/// About how many steps a block becomes in a kernel, where building an array takes a loop and an allocation.
pub fn weight(names: &Names, block: &Block<Tiled>) -> usize {
    let mut weight = 0;
    block.for_each_statement(&mut |statement| {
        weight += if builds_array(names, statement) {
            12
        } else {
            1
        }
    });
    weight
}

/// Each set of copies, in the order of their first ones. `least` is the saving that a loop is worth.
pub fn repeated_stretches(
    names: &Names,
    origins: &Origins,
    scopes: &Scopes,
    block: &Block<Tiled>,
    needs: &LastNeeds,
    least: usize,
) -> Vec<Vec<Stretch>> {
    let mut sets: IndexMap<_, Vec<Stretch>> = IndexMap::new();
    for range in cut(names, scopes, block, needs) {
        let mut code = Block {
            statements: block.statements[range.clone()].to_vec(),
            ..Block::default()
        };
        let weight = weight(names, &code);
        if weight > (least / SMALLEST_PART).max(1) {
            let mut outline = Outline {
                names,
                origins,
                numbers: FxHashMap::default(),
                operands: vec![],
                marks: vec![],
            };
            outline.block(&mut code);
            sets.entry((code, outline.marks))
                .or_default()
                .push(Stretch {
                    range,
                    operands: outline.operands,
                    weight,
                });
        }
    }
    sets.into_values()
        .filter(|copies| copies.len() > 1)
        .collect()
}

/// The weight of all but the first copy of each set.
pub fn saving(sets: &[Vec<Stretch>]) -> usize {
    let spare = sets.iter().flat_map(|copies| &copies[1..]);
    spare.map(|copy| copy.weight).sum()
}

/// A view of an array from outside may cross a cut too, since every copy can read it where it is.
fn cut(
    names: &Names,
    scopes: &Scopes,
    block: &Block<Tiled>,
    needs: &LastNeeds,
) -> Vec<Range<usize>> {
    let (mut ranges, mut own, mut range) = (Vec::new(), FxHashSet::default(), 0..0);
    for (position, statement) in block.statements.iter().enumerate() {
        let is_of_own = scopes
            .free_in_statement(statement)
            .iter()
            .any(|free| own.contains(free));
        let is_outside =
            |name: Name| names.ty(name).is_array() && !is_of_own && !builds_array(names, statement);
        range.end = range.end.max(position + 1);
        for &name in statement
            .names
            .iter()
            .filter(|&&name| !names.ty(name).is_scalar() && !is_outside(name))
        {
            own.extend(names.ty(name).is_array().then_some(name));
            range.end = range
                .end
                .max(needs.position(name).map_or(0, |last| last + 1));
        }
        if range.end == position + 1 {
            ranges.push(std::mem::replace(&mut range, position + 1..position + 1));
        }
    }
    ranges
}

/// Numbers the binders and the free scalars of some code as they appear, so that copies become equal.
struct Outline<'a> {
    names: &'a Names,
    origins: &'a Origins,
    numbers: FxHashMap<Name, Name>,
    operands: Vec<Name>,
    marks: Vec<Mark>,
}

/// What must be the same in two copies, and is not in their code.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    Type(Type),
    /// A failure must name its own line.
    Check(Option<Location>),
}

impl Outline<'_> {
    fn number(&mut self, name: Name) {
        self.numbers
            .insert(name, Name(u32::MAX - self.numbers.len() as u32));
    }

    fn atom(&mut self, atom: Atom) -> Atom {
        let Atom::Name(name) = atom else { return atom };
        if !self.numbers.contains_key(&name) && self.names.ty(name).is_scalar() {
            self.number(name);
            self.operands.push(name);
            self.marks.push(Mark::Type(self.names.ty(name).clone()));
        }
        self.numbers
            .get(&name)
            .map_or(atom, |&number| number.into())
    }

    fn binders(&mut self, binders: &mut [Name]) {
        binders.iter().for_each(|&binder| self.number(binder));
        for binder in binders {
            let mut ty = self.names.ty(*binder).clone();
            ty.substitute(&mut |size| self.atom(size));
            self.marks.push(Mark::Type(ty));
            *binder = self.numbers[binder];
        }
    }

    fn block(&mut self, block: &mut Block<Tiled>) {
        self.binders(&mut block.parameters);
        for statement in &mut block.statements {
            let origin = std::mem::take(&mut statement.origin);
            if let Expression::Check { .. } = statement.expression {
                self.marks.push(Mark::Check(self.origins.location(origin)));
            }
            statement
                .guards
                .iter_mut()
                .for_each(|guard| *guard = *self.numbers.get(guard).unwrap_or(guard));
            statement
                .expression
                .replace_operands(&mut |operand| self.atom(operand));
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.block(inner));
            self.binders(&mut statement.names);
        }
        block
            .results
            .iter_mut()
            .for_each(|result| *result = self.atom(*result));
    }
}
