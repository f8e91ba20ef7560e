//! Where a statement came from: a place in the source, and the inlined calls that led there.

use arrc_values::Location;
use rustc_hash::{FxHashMap, FxHashSet};

/// A handle into [`Origins`]. The default is an unknown place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin(u32);

#[derive(Clone, Debug, Default)]
pub struct Origins {
    /// A place, and the origin of the call that it was inlined into. Entry `i` is `Origin(i + 1)`.
    entries: Vec<(Location, Origin)>,
    known: FxHashMap<(Location, Origin), Origin>,
    /// The places whose checks the programmer wants to hear of.
    watched: FxHashSet<Location>,
    marks: FxHashSet<(Origin, Mark)>,
}

/// How the code at an origin was differentiated, where that tells its cost and the code no longer shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// The updates that have a loop's origin fill its tapes.
    Tape,
    /// Among them is a copy of an array that the loop updates in place, and reads only in part.
    CopiedInPlace,
    /// A parallel form became a loop.
    Sequential,
    /// A call runs again at each level of recursion above it.
    Recursion,
}

impl Origins {
    pub fn mark(&mut self, origin: Origin, mark: Mark) {
        self.marks.insert((origin, mark));
    }

    pub fn has_mark(&self, origin: Origin, mark: Mark) -> bool {
        self.marks.contains(&(origin, mark))
    }

    /// The place `location`, reached through the call at `caller` (the default for none).
    pub fn add(&mut self, location: Location, caller: Origin) -> Origin {
        *self
            .known
            .entry((location, caller))
            .or_insert_with_key(|entry| {
                self.entries.push(entry.clone());
                Origin(self.entries.len() as u32)
            })
    }

    /// The origin of a statement from `inner` once its function is inlined at `call`.
    pub fn inlined(&mut self, inner: Origin, call: Origin) -> Origin {
        self.chain(inner)
            .into_iter()
            .rev()
            .fold(call, |caller, location| self.add(location, caller))
    }

    /// The place itself, then each call that led to it.
    pub fn chain(&self, mut origin: Origin) -> Vec<Location> {
        let mut chain = Vec::new();
        while let Some((location, caller)) = self.entries.get((origin.0 as usize).wrapping_sub(1)) {
            chain.push(location.clone());
            origin = *caller;
        }
        chain
    }

    pub fn watch(&mut self, origin: Origin) {
        self.watched.extend(self.location(origin));
    }

    /// The origin's [place](Self::location), if that is watched.
    pub fn watched(&self, origin: Origin) -> Option<Location> {
        self.location(origin)
            .filter(|location| self.watched.contains(location))
    }

    /// The innermost place that is in the user's own code.
    pub fn location(&self, origin: Origin) -> Option<Location> {
        self.chain(origin)
            .into_iter()
            .find(|location| !location.in_prelude())
    }
}
