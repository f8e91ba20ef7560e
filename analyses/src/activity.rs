//! Which values need a derivative?
//!
//! A value is *varied* if it depends differentiably on an input, *useful* if an output depends
//! differentiably on it, and *active* if both. Every other derivative is zero or is never read.

use crate::Name;
use ascent::ascent;
use rustc_hash::FxHashSet;

ascent! {
    struct Rules;

    /// A small change in the first name may change the second.
    relation flows(Name, Name);
    relation output(Name);

    // What a varied value flows into is varied.
    relation varied(Name);
    varied(to) <-- varied(from), flows(from, to);

    // A varied output is active, and so is a varied value that flows into an active one.
    relation active(Name);
    active(name) <-- output(name), varied(name);
    active(from) <-- active(to), flows(from, to), varied(from);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub inputs: Vec<Name>,
    pub outputs: Vec<Name>,
    pub flows: Vec<(Name, Name)>,
}

impl Facts {
    pub fn active(self) -> FxHashSet<Name> {
        let rows = |names: Vec<Name>| names.into_iter().map(|name| (name,)).collect();
        let mut rules =
            Rules { flows: self.flows, varied: rows(self.inputs), output: rows(self.outputs), ..Rules::default() };
        rules.run();
        rules.active.into_iter().map(|(name,)| name).collect()
    }
}
