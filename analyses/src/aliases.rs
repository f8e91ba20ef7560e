//! Which allocations may a name refer to, and what does each point consume?
//!
//! A name is related to its *roots*, the names that allocated memory, and not to every other name:
//! two names may alias when they share a root. A loop that consumes a parameter takes over its memory,
//! so that its result is a root; one that does not passes its initial value's roots on. Hence the
//! rules first follow consumption backwards, and only then roots forwards.

use crate::ownership::{Carried, Facts};
use crate::{Name, Point, Table};
use ascent::{Dual, ascent};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

ascent! {
    struct Rules;

    /// The name allocates memory.
    relation fresh(Name);
    /// The first name may be the second, or a part of it.
    relation view(Name, Name);
    relation consumes(Point, Name);
    relation carried(Carried);
    relation bound(Name, Point);
    /// The name is the only memory that the branch between the points gives.
    relation sole_result(Name, Point, Point);

    relation parameter(Name, Carried);
    parameter(c.parameter, *c) <-- carried(c);
    relation result(Name, Carried);
    result(c.result, *c) <-- carried(c);

    /// The earliest point that consumes the name, directly or through a view.
    lattice first_consumed(Name, Dual<u32>);
    first_consumed(name, Dual(at.0)) <-- consumes(at, name);

    // Consuming a view consumes what it views.
    first_consumed(source, *at) <-- first_consumed(name, at), view(name, source);

    // Consuming a loop's result consumes what its parameter held.
    first_consumed(c.parameter, *at) <-- first_consumed(name, at), result(name, c);

    // That is the initial value or an iteration's result, which a consuming body takes on entry and on exit.
    first_consumed(c.initial, Dual(if at.0 < c.end.0 { c.entry.0 } else { at.0 })),
    first_consumed(c.next, Dual(if at.0 < c.end.0 { c.exit.0 } else { at.0 })) <--
        first_consumed(name, at), parameter(name, c);

    /// The loop's body consumes the parameter.
    relation taken(Carried);
    taken(c) <-- parameter(name, c), first_consumed(name, at), if at.0 < c.end.0;
    relation lent(Name, Carried);
    lent(c.parameter, *c) <-- carried(c), !taken(c);

    // If one arm consumes what another gives, the branch's sole result is the last name for that memory.
    relation inherits(Name, Name);
    inherits(name, source), fresh(name) <--
        sole_result(name, start, end), view(name, source), first_consumed(source, at), if start.0 < at.0 && at.0 < end.0;

    // Any other view may be what it views.
    relation step(Name, Name);
    step(name, source) <-- view(name, source), !inherits(name, source);

    // A loop that only reads a parameter starts with the initial value, and ends with that or an iteration's.
    step(c.parameter, c.initial), step(c.result, c.parameter), step(c.result, c.next) <-- lent(_, c);

    /// The name may refer to the memory that the root allocated.
    relation may_refer(Name, Name);
    may_refer(name, name) <-- fresh(name);
    may_refer(name, root) <-- step(name, source), may_refer(source, root);

    // A result that may be another parameter of its loop may be whatever that one ends as.
    relation lent_result(Name, Carried);
    lent_result(c.result, *c) <-- lent(_, c);
    step(name, other.result) <-- lent_result(name, c), may_refer(name, root), lent(root, other), if other.end == c.end;

    // Memory from outside a loop that reaches a result has been in its parameter.
    step(c.parameter, root) <-- lent_result(name, c), may_refer(name, root), bound(root, at), if *at < c.start;
}

/// The answers about one function.
#[derive(Clone, Debug)]
pub struct Aliases {
    roots: Table<Name, Name>,
    steps: Table<Name, Name>,
    consumptions: Vec<(Point, Name)>,
    consumed_at: Table<Name, Point>,
    taken: Vec<Carried>,
    bound: FxHashMap<Name, Point>,
}

impl Aliases {
    pub fn of(facts: &Facts) -> Self {
        let mut rules = Rules {
            fresh: facts.fresh.clone(),
            view: facts.views.clone(),
            consumes: facts.consumes.clone(),
            carried: facts.carried.clone(),
            sole_result: facts.sole_results.clone(),
            bound: if facts.carried.is_empty() { Vec::new() } else { facts.bound.clone() },
            ..Rules::default()
        };
        rules.run();
        let mut taken: Vec<Carried> = rules.taken.iter().map(|&(carried,)| carried).collect();
        taken.sort_unstable_by_key(|carried| carried.parameter);
        let mut consumptions = rules.consumes;
        consumptions.extend(taken.iter().flat_map(|c| [(c.entry, c.initial), (c.exit, c.next)]));
        consumptions.sort_unstable();
        let roots: Table<Name, Name> = rules.may_refer.into_iter().collect();
        let consumed_at =
            consumptions.iter().flat_map(|&(at, name)| roots.get(name).iter().map(move |&root| (root, at))).collect();
        let bound = facts.bound.iter().copied().collect();
        Self { bound, roots, steps: rules.step.into_iter().collect(), consumptions, consumed_at, taken }
    }

    /// The names whose allocations `name` may refer to.
    pub fn roots(&self, name: Name) -> &[Name] {
        self.roots.get(name)
    }

    /// Every name with each of its roots.
    pub fn may_refer(&self) -> Vec<(Name, Name)> {
        self.roots.pairs()
    }

    pub fn may_alias(&self, a: Name, b: Name) -> bool {
        self.roots(a).iter().any(|root| self.roots(b).binary_search(root).is_ok())
    }

    /// Every consumption in order, including those at the entries and exits of loops.
    pub fn consumptions(&self) -> &[(Point, Name)] {
        &self.consumptions
    }

    /// Where a root's memory may be consumed, in order.
    pub fn consumed_at(&self, root: Name) -> &[Point] {
        self.consumed_at.get(root)
    }

    pub fn bound_at(&self, name: Name) -> Point {
        self.bound.get(&name).copied().unwrap_or_default()
    }

    /// Whether the body of a loop consumes this parameter of it.
    pub fn loop_consumes(&self, parameter: Name) -> bool {
        self.taken.binary_search_by_key(&parameter, |carried| carried.parameter).is_ok()
    }

    /// Why `name` may refer to `root`: a shortest chain from one to the other, each a view of the next.
    pub fn chain(&self, name: Name, root: Name) -> Vec<Name> {
        let mut viewer = FxHashMap::from_iter([(name, name)]);
        let mut queue = VecDeque::from([name]);
        while let Some(current) = queue.pop_front() {
            for &source in self.steps.get(current) {
                viewer.entry(source).or_insert_with(|| {
                    queue.push_back(source);
                    current
                });
            }
        }
        let towards_name = |current: &Name| viewer.get(current).copied().filter(|next| next != current);
        let mut chain: Vec<Name> = std::iter::successors(Some(root), towards_name).collect();
        chain.reverse();
        chain
    }
}
