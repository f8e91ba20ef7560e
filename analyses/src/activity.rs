//! Which values need a derivative?
//!
//! A value is *varied* if it depends differentiably on an input, *useful* if an output depends
//! differentiably on it, and *active* if both. Every other derivative is zero or is never read.
//!
//! An integer is differentiated as a real is only where it is itself an input or a result. Between two
//! floats it is a step function of the first.

use crate::ids::Name;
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

ascent! {
    struct IntegerRules;

    relation flows(Name, Name);
    relation integer(Name);
    relation input(Name);
    relation output(Name);
    /// The second name is the first, a float, as an integer.
    relation rounds(Name, Name);
    /// The second name is the first, an integer, as a float.
    relation widens(Name, Name);

    relation varied(Name);
    varied(name) <-- input(name);
    varied(to) <-- varied(from), flows(from, to);

    // An integer is asked about if it reaches a result, and given if it comes from an input, through integers alone.
    relation asked(Name);
    asked(name) <-- output(name), integer(name);
    asked(from) <-- asked(to), flows(from, to), integer(from);
    relation given(Name);
    given(name) <-- input(name), integer(name);
    given(to) <-- given(from), flows(from, to), integer(to);

    // Rounding is a step, which has no slope, unless the integer is asked about.
    relation step(Name);
    step(to) <-- rounds(from, to), varied(from), !asked(to);

    // An integer that is asked about keeps that slope to itself: it does not hand it back to a float.
    relation rounded(Name);
    rounded(to) <-- rounds(from, to), varied(from), asked(to);
    rounded(to) <-- rounded(from), flows(from, to), integer(to);
    step(to) <-- widens(from, to), rounded(from), !given(from);
}

/// How a function passes between floats and integers.
#[derive(Clone, Debug, Default)]
pub struct Conversions {
    pub integers: Vec<Name>,
    pub rounds: Vec<(Name, Name)>,
    pub widens: Vec<(Name, Name)>,
}

fn rows(names: Vec<Name>) -> Vec<(Name,)> {
    names.into_iter().map(|name| (name,)).collect()
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub inputs: Vec<Name>,
    pub outputs: Vec<Name>,
    pub flows: Vec<(Name, Name)>,
}

impl Facts {
    pub fn active(self) -> FxHashSet<Name> {
        let mut rules = Rules {
            flows: self.flows,
            varied: rows(self.inputs),
            output: rows(self.outputs),
            ..Rules::default()
        };
        rules.run();
        rules.active.into_iter().map(|(name,)| name).collect()
    }

    /// The results of the conversions that must pass on no derivative.
    pub fn steps(
        self,
        Conversions {
            integers,
            rounds,
            widens,
        }: Conversions,
    ) -> FxHashSet<Name> {
        let (integer, input, output) = (rows(integers), rows(self.inputs), rows(self.outputs));
        let mut rules = IntegerRules {
            flows: self.flows,
            integer,
            input,
            output,
            rounds,
            widens,
            ..IntegerRules::default()
        };
        rules.run();
        rules.step.into_iter().map(|(name,)| name).collect()
    }
}
