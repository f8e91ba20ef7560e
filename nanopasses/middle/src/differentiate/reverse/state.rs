//! What a sweep knows: the analyses' answers about the block at hand, and the adjoints so far.

use super::super::context::{Builder, Context, L};
use super::super::sequential::silence;
use super::last_maps::Twins;
use arrc_ir::query::{Accumulators, Activity, Aliases, Scopes};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

#[derive(Clone, Copy)]
pub(super) enum Adjoint {
    /// A value that must be left as it is.
    Shared(Atom),
    /// A value that may be consumed.
    Owned(Atom),
    /// Inside a map, the adjoint of an array from outside can only be added to.
    Accumulator(Name),
}

impl Adjoint {
    pub fn atom(self) -> Atom {
        match self {
            Self::Shared(value) | Self::Owned(value) => value,
            Self::Accumulator(accumulator) => accumulator.into(),
        }
    }

    /// The same claim on another name for the same memory.
    pub fn renamed(self, value: Atom) -> Self {
        if let Self::Owned(_) = self {
            Self::Owned(value)
        } else {
            Self::Shared(value)
        }
    }
}

/// What the analyses say of the block at hand.
pub struct Facts {
    pub activity: Activity,
    pub scopes: Scopes,
    pub aliases: Aliases,
    pub accumulators: Accumulators,
}

pub(super) struct Reverse<'a, 'b, 'c> {
    pub builder: &'a mut Builder<'b>,
    pub context: &'a mut Context<'c>,
    pub facts: Rc<Facts>,
    /// A missing adjoint is zero.
    pub adjoints: FxHashMap<Name, Adjoint>,
    /// For the root of each summing accumulator in the original, the adjoints of its arrays. A sum passes
    /// them on unchanged, so they serve every version of it, and no map replicates them.
    pub sums: FxHashMap<Name, Vec<Option<Atom>>>,
    /// Values of a block that is run again which the first run has kept.
    pub kept: FxHashMap<Name, Atom>,
    /// The keys of the maps whose return sweeps read nothing back, since they are the [last](super::last_maps).
    pub last_maps: FxHashSet<Name>,
    pub twins: Twins,
    /// How many of the function's loops lie around the block at hand.
    pub enclosing_loops: usize,
    pub failure: Option<PassError>,
}

impl Facts {
    pub fn of(
        names: &Names,
        functions: &[Function<L>],
        block: &Block<L>,
        inputs: &[Name],
        outputs: &[Atom],
    ) -> Self {
        Self {
            activity: Activity::of(names, block, inputs, outputs),
            scopes: Scopes::of(names, block),
            aliases: Aliases::of_block(names, functions, block),
            accumulators: Accumulators::of(block),
        }
    }
}

impl Reverse<'_, '_, '_> {
    pub fn block(
        &mut self,
        parameters: Vec<Name>,
        build: impl FnOnce(&mut Self) -> Vec<Atom>,
    ) -> Block<L> {
        self.builder.enter();
        let results = build(self);
        self.builder.leave(parameters, results)
    }

    pub fn ty(&self, value: impl Into<Atom>) -> Type {
        self.builder.names.type_of(value.into())
    }

    pub fn is_active(&self, value: impl Into<Atom>) -> bool {
        self.facts.activity.is_active(value)
    }

    /// Whether a value is an accumulator whose updates have an adjoint.
    pub fn is_sum(&self, value: impl Into<Atom>) -> bool {
        self.ty(value)
            .accumulator()
            .is_some_and(|accumulator| self.sums.contains_key(&accumulator.root))
    }

    /// The active values that the blocks of a statement take from outside.
    pub fn active_in(&self, statement: &Statement<L>, blocks: std::ops::Range<usize>) -> Vec<Name> {
        let free = blocks
            .flat_map(|position| self.facts.scopes.free_in_block(statement, position))
            .copied();
        let mut active: Vec<Name> = free
            .filter(|&name| self.is_active(name) && self.ty(name).accumulator().is_none())
            .collect();
        active.sort_unstable();
        active.dedup();
        active
    }

    /// A copy of a block that is to be run again, and so prints nothing.
    pub fn again(&mut self, block: &Block<L>, mut substitution: Substitution) -> Block<L> {
        let mut copy = substitution.copy_block(self.builder.names, block);
        silence(self.builder.names, &mut copy);
        copy
    }
}
