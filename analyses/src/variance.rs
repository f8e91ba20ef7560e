//! Which thread indices does a value depend on, and does every thread reach a barrier together?

use crate::ids::{Name, Point};
use crate::table::Table;
use ascent::ascent;
use rustc_hash::FxHashSet;

ascent! {
    struct Rules;

    /// The name differs between threads or iterations. There are few of these.
    relation index(Name);
    /// The second name is computed from the first, or chosen by it.
    relation flows(Name, Name);
    /// The name decides whether, or how often, the barrier at the point is reached.
    relation controls(Name, Point);

    // An index varies with itself.
    relation varies(Name, Name);
    varies(index, index) <-- index(index);

    // What is computed from a value varies with whatever that does.
    varies(to, index) <-- varies(from, index), flows(from, to);

    // A barrier under the control of a value that varies is one that only some threads reach.
    relation divergent(Point, Name);
    divergent(barrier, name) <-- controls(name, barrier), varies(name, _);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub index: Vec<(Name,)>,
    pub flows: Vec<(Name, Name)>,
    pub controls: Vec<(Name, Point)>,
}

pub struct Variance {
    /// The indices that each name varies with.
    pub varies: Table<Name, Name>,
    /// Each barrier that only some threads reach, with the name that decides which.
    pub divergent: Vec<(Point, Name)>,
}

impl Facts {
    pub fn solve(self) -> Variance {
        let mut rules = Rules {
            index: self.index,
            flows: self.flows,
            controls: self.controls,
            ..Rules::default()
        };
        rules.run();
        rules.divergent.sort_unstable();
        Variance {
            varies: rules.varies.into_iter().collect(),
            divergent: rules.divergent,
        }
    }
}

ascent! {
    struct DependenceRules;

    relation flows(Name, Name);

    // What is computed from a dependent value is dependent.
    relation dependent(Name);
    dependent(to) <-- dependent(from), flows(from, to);
}

/// What varies with any of `sources`, which may be many, and themselves.
pub fn dependent(
    sources: impl IntoIterator<Item = Name>,
    flows: Vec<(Name, Name)>,
) -> FxHashSet<Name> {
    let dependent = sources.into_iter().map(|source| (source,)).collect();
    let mut rules = DependenceRules {
        flows,
        dependent,
        ..DependenceRules::default()
    };
    rules.run();
    rules.dependent.into_iter().map(|(name,)| name).collect()
}
