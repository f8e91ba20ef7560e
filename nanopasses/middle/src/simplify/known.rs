//! What the [rewriter](super::rewriter) knows at the statement at hand, from those before and around it.

use arrc_ir::*;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub(super) struct Bounds {
    /// The indices of the enclosing maps and loops, with their bounds.
    pub indices: Vec<(Name, Atom)>,
    /// `(a, gap, b)` where the enclosing branches show that `a + gap <= b`, innermost last.
    pub assumed: Vec<(Atom, i128, Atom)>,
    /// The sizes of the function's parameters. Other arrays may yet be dropped, and their checks with them.
    sizes: FxHashSet<Atom>,
}

impl Bounds {
    pub fn new(names: &Names, parameters: &[Name]) -> Self {
        Self {
            indices: Vec::new(),
            assumed: Vec::new(),
            sizes: parameters
                .iter()
                .flat_map(|&parameter| names.shape(parameter))
                .copied()
                .collect(),
        }
    }

    pub fn bound_of(&self, atom: Atom) -> Option<Atom> {
        self.indices
            .iter()
            .find(|&&(index, _)| atom == index.into())
            .map(|&(_, bound)| bound)
    }

    /// The least value of a variable. Inside a loop, its bound is positive.
    pub fn least(&self, atom: Atom) -> Option<i128> {
        if self.indices.iter().any(|&(_, bound)| bound == atom) {
            return Some(1);
        }
        (self.sizes.contains(&atom) || self.bound_of(atom).is_some()).then_some(0)
    }
}

/// An expression up to the names that it binds, and the types of those.
pub(super) type Key<L> = (Expression<L>, Vec<Type>);

/// The statements in scope, innermost last.
pub(super) struct Available<L: Language>(pub IndexMap<Key<L>, Vec<Name>, FxBuildHasher>);

impl<L: Language> Default for Available<L> {
    fn default() -> Self {
        Self(IndexMap::default())
    }
}

impl<L: Language> Available<L> {
    pub fn mark(&self) -> usize {
        self.0.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        while self.0.len() > mark {
            self.0.pop();
        }
    }
}

/// A branch that picks one of two arrays, or views of them.
#[derive(Clone)]
pub(super) struct Choice<L: Language> {
    pub condition: Atom,
    /// Each is cut down to the one array.
    pub arms: [Block<L>; 2],
    pub guards: Vec<Name>,
}

pub(super) struct Choices<L: Language> {
    /// Whether the statement at hand is under a derivative.
    pub are_wanted: bool,
    pub of_array: FxHashMap<Name, Choice<L>>,
    /// How many branches a read of an array would become, if it went through every choice behind it.
    pub branches: FxHashMap<Name, usize>,
}
