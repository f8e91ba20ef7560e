//! How do an array's elements lie in memory, and which arrays are later versions of it?
//!
//! An array is *dense* if its elements follow each other in row-major order, and *whole* if it also
//! covers all of its allocation. The rules find what may be otherwise, so a loop that only hands dense
//! arrays round carries a dense one.

use crate::ids::Name;
use ascent::ascent;
use rustc_hash::FxHashSet;

ascent! {
    struct Rules;

    /// The first name may be the second, a view of it, or the same memory after an update.
    relation continues(Name, Name);
    /// The name is dense whatever it continues: it is a copy, if it has to be.
    relation packed(Name);

    // What continues an array with gaps, or in another order, may be so too, unless it is packed.
    relation strided(Name);
    strided(new) <-- strided(old), continues(new, old), !packed(new);

    // What continues a part of an allocation is a part.
    relation partial(Name);
    partial(new) <-- partial(old), continues(new, old);
}

ascent! {
    struct VersionRules;

    relation continues(Name, Name);

    // What continues a version of an array is a version of it.
    relation version(Name);
    version(new) <-- version(old), continues(new, old);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub continues: Vec<(Name, Name)>,
    pub packed: Vec<(Name,)>,
    /// The names that may have gaps or another order, whatever they continue.
    pub strided: Vec<(Name,)>,
    /// The names that may leave out some of what they continue.
    pub partial: Vec<(Name,)>,
}

/// The arrays that may not be dense, and those that may not cover their allocation.
#[derive(Clone, Debug)]
pub struct Layouts {
    pub strided: FxHashSet<Name>,
    pub partial: FxHashSet<Name>,
}

fn set(rows: Vec<(Name,)>) -> FxHashSet<Name> {
    rows.into_iter().map(|(name,)| name).collect()
}

impl Facts {
    pub fn solve(self) -> Layouts {
        let Self {
            continues,
            packed,
            strided,
            partial,
        } = self;
        let mut rules = Rules {
            continues,
            packed,
            strided,
            partial,
            ..Rules::default()
        };
        rules.run();
        Layouts {
            strided: set(rules.strided),
            partial: set(rules.partial),
        }
    }

    /// The arrays, and every name that holds their memory after them.
    pub fn versions(self, arrays: impl IntoIterator<Item = Name>) -> FxHashSet<Name> {
        let version = arrays.into_iter().map(|array| (array,)).collect();
        let mut rules = VersionRules {
            continues: self.continues,
            version,
            ..VersionRules::default()
        };
        rules.run();
        set(rules.version)
    }
}
