//! Which arrays does an accumulator stand for, and is it used only as an accumulator may be?
//!
//! That no accumulator is used twice is not stated here: every use consumes it, so
//! [`consumption`](crate::consumption) finds that.

use crate::ids::{Name, Point};
use crate::witness::run;
use ascent::ascent;

ascent! {
    struct Rules;

    /// The name is a new accumulator, whose updates address this many dimensions.
    relation opens(Name, usize);
    /// The first name may be handed on as the second.
    relation flows(Name, Name);
    /// The point updates the name, addressing this many dimensions.
    relation updates(Point, Name, usize);
    /// The point takes the name as an ordinary value.
    relation reads(Point, Name);
    /// The point turns the first name back into the arrays that the second was opened on.
    relation closes(Point, Name, Name);
    /// The point hands the first name out of the region that opened the second.
    relation leaves(Point, Name, Name);

    // An accumulator stands for the arrays that it was opened on, and so does whatever it flows into.
    relation stands_for(Name, Name);
    stands_for(root, root) <-- opens(root, _);
    stands_for(to, root) <-- stands_for(from, root), flows(from, to);

    // A point that updates an accumulator updates the arrays that it stands for.
    relation updated_at(Name, Point);
    updated_at(root, at) <-- updates(at, name, _), stands_for(name, root);

    // An accumulator cannot be read.
    relation finding(Point, Name, Fault);
    finding(at, name, Fault::Read) <-- reads(at, name), stands_for(name, _);

    // An update addresses exactly the dimensions that the accumulator was opened with.
    finding(at, name, Fault::WrongRank { expected: *expected, found: *found }) <--
        updates(at, name, found), stands_for(name, root), opens(root, expected), if found != expected;

    // An accumulator does not outlive the region that opened it.
    finding(at, name, Fault::Escapes) <-- leaves(at, name, root), stands_for(name, root);

    // A region ends with the accumulator that it began with, and with no other.
    finding(at, name, Fault::Exchanged) <-- closes(at, name, root), !stands_for(name, root);
    finding(at, name, Fault::Exchanged) <-- closes(at, name, root), stands_for(name, other), if other != root;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fault {
    Read,
    WrongRank { expected: usize, found: usize },
    Escapes,
    Exchanged,
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub opens: Vec<(Name, usize)>,
    pub flows: Vec<(Name, Name)>,
    pub updates: Vec<(Point, Name, usize)>,
    pub reads: Vec<(Point, Name)>,
    pub closes: Vec<(Point, Name, Name)>,
    pub leaves: Vec<(Point, Name, Name)>,
}

#[derive(Clone, Debug, Default)]
pub struct Accumulators {
    /// Each accumulator with the one that it comes from, in order.
    pub stands_for: Vec<(Name, Name)>,
    /// Each accumulator that was opened, with the points that update it, in order.
    pub updated_at: Vec<(Name, Point)>,
    /// Every violation, in order.
    pub findings: Vec<(Point, Name, Fault)>,
}

impl Accumulators {
    pub fn of(
        Facts {
            opens,
            flows,
            updates,
            reads,
            closes,
            leaves,
        }: Facts,
    ) -> Self {
        let mut rules = Rules {
            opens,
            flows,
            updates,
            reads,
            closes,
            leaves,
            ..Rules::default()
        };
        run!(rules as accumulators::Rules: opens flows updates reads closes leaves stands_for updated_at finding);
        rules.stands_for.sort_unstable();
        rules.finding.sort_unstable();
        rules.updated_at.sort_unstable();
        Self {
            stands_for: rules.stands_for,
            updated_at: rules.updated_at,
            findings: rules.finding,
        }
    }
}
