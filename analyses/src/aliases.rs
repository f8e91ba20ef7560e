//! Which allocations may a name refer to, and what does each point consume?
//!
//! A name's *roots* are the names that allocated its memory, and two names may alias when they share a
//! root. A loop that consumes a parameter takes over its memory, so that its result is a root; one that
//! does not passes its initial value's roots on. Hence the rules first follow consumption backwards, and
//! only then find the *steps* from each name towards its roots.
//!
//! In a chain of branches that each may give the array before, every name has all earlier roots. So only
//! the names that are consumed are related to theirs, and other questions spread one mark along the steps.

use crate::ids::{Name, Point};
use crate::ownership::{Carried, Facts};
use crate::ranges::Interval;
use crate::table::Table;
use crate::witness::run;
use ascent::{Dual, ascent};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::ops::Range;

ascent! {
    struct Rules;

    /// The name allocates memory.
    relation fresh(Name);
    /// The first name may be the second, or a part of it.
    relation view(Name, Name);
    relation consumes(Point, Name);
    relation carried(Carried);
    relation bound(Name, Point);
    /// The branch between the points gives the name, and nothing else that shares its memory.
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

    /// The steps from a loop's result lead to the name, without leaving the loop before it.
    relation reaches(Name, Carried);
    reaches(c.result, *c) <-- lent(_, c);
    relation enters(Name, Carried);
    enters(name, *c) <-- reaches(name, c), bound(name, at), if *at > c.start;
    reaches(source, *c) <-- enters(name, c), step(name, source);

    // A result that may be another parameter of its loop may be whatever that one ends as.
    step(c.result, other.result) <-- reaches(name, c), lent(name, other), if other.end == c.end;

    // Memory from outside a loop that reaches a result has been in its parameter.
    step(c.parameter, name) <-- reaches(name, c), bound(name, at), if *at < c.start;

    // A loop whose body consumes a parameter consumes what it puts there.
    relation consumption(Point, Name);
    consumption(at, name) <-- consumes(at, name);
    consumption(c.entry, c.initial), consumption(c.exit, c.next) <-- taken(c);

    // A consumed name may refer to the memory of each root that its steps lead to.
    relation leads(Name, Name);
    leads(name, name) <-- consumption(_, name);
    leads(name, source) <-- leads(name, view), step(view, source);
    relation may_refer(Name, Name);
    may_refer(name, root) <-- leads(name, root), fresh(root);

    // Memory that a name may refer to is consumed within the hull of the points that consume its roots.
    lattice consumed_within(Name, Interval);
    consumed_within(root, Interval::new(at.0.into(), at.0.into())) <-- consumption(at, name), may_refer(name, root);
    consumed_within(name, *hull) <-- consumed_within(source, hull), step(name, source);
}

ascent! {
    struct OverlapRules;

    relation fresh(Name);
    relation step(Name, Name);

    // The names that were asked about lead to their roots.
    relation reached(Name);
    reached(source) <-- reached(name), step(name, source);

    // Whatever leads to one of those roots may overlap them.
    relation overlaps(Name);
    overlaps(root) <-- reached(root), fresh(root);
    overlaps(name) <-- overlaps(source), step(name, source);
}

/// The answers about one function.
#[derive(Clone, Debug)]
pub struct Aliases {
    fresh: FxHashSet<Name>,
    protected: FxHashSet<Name>,
    steps: Table<Name, Name>,
    consumptions: Vec<(Point, Name)>,
    consumed_roots: Table<Name, Name>,
    consumed_at: Table<Name, Point>,
    consumed_within: FxHashMap<Name, Interval>,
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
            bound: if facts.carried.is_empty() {
                Vec::new()
            } else {
                facts.bound.clone()
            },
            ..Rules::default()
        };
        run!(rules as aliases::Rules: fresh view consumes carried bound sole_result parameter result first_consumed
            taken lent inherits step reaches enters consumption leads may_refer);
        let mut taken: Vec<Carried> = rules.taken.iter().map(|&(carried,)| carried).collect();
        taken.sort_unstable_by_key(|carried| carried.parameter);
        let mut consumptions = rules.consumption;
        consumptions.sort_unstable();
        let consumed_roots: Table<Name, Name> = rules.may_refer.into_iter().collect();
        let kills = |&(at, name): &(Point, Name)| {
            consumed_roots.get(name).iter().map(move |&root| (root, at))
        };
        Self {
            fresh: rules.fresh.into_iter().map(|(name,)| name).collect(),
            protected: facts.protected.iter().map(|&(name,)| name).collect(),
            steps: rules.step.into_iter().collect(),
            consumed_at: consumptions.iter().flat_map(kills).collect(),
            consumed_within: rules.consumed_within.into_iter().collect(),
            bound: facts.bound.iter().copied().collect(),
            consumptions,
            consumed_roots,
            taken,
        }
    }

    /// The name and all that its steps lead to, nearest first, each with the name that it was reached from.
    fn follow(&self, name: Name) -> impl Iterator<Item = (Name, Name)> {
        let (mut seen, mut queue) = (FxHashSet::from_iter([name]), VecDeque::from([(name, name)]));
        std::iter::from_fn(move || {
            let (current, viewer) = queue.pop_front()?;
            let sources = self
                .steps
                .get(current)
                .iter()
                .filter(|&&source| seen.insert(source));
            queue.extend(sources.map(|&source| (source, current)));
            Some((current, viewer))
        })
    }

    fn nearest_roots(&self, name: Name) -> impl Iterator<Item = Name> {
        self.follow(name)
            .map(|(reached, _)| reached)
            .filter(|reached| self.fresh.contains(reached))
    }

    /// The names whose allocations `name` may refer to, sorted. This takes as long as its steps are many.
    pub fn roots(&self, name: Name) -> Vec<Name> {
        let mut roots: Vec<Name> = self.nearest_roots(name).collect();
        roots.sort_unstable();
        roots
    }

    /// The roots of a name that is among the [consumptions](Self::consumptions).
    pub fn consumed_roots(&self, name: Name) -> &[Name] {
        self.consumed_roots.get(name)
    }

    /// Each name with one that it may be, or be a part of.
    pub fn steps(&self) -> Vec<(Name, Name)> {
        self.steps.pairs()
    }

    pub(crate) fn all_roots(&self) -> Vec<(Name,)> {
        self.fresh.iter().map(|&root| (root,)).collect()
    }

    /// The least root that both names have.
    pub fn common_root(&self, a: Name, b: Name) -> Option<Name> {
        let roots = self.roots(b);
        self.nearest_roots(a)
            .filter(|root| roots.binary_search(root).is_ok())
            .min()
    }

    pub fn may_alias(&self, a: Name, b: Name) -> bool {
        self.common_root(a, b).is_some()
    }

    /// Every name that may alias one of these.
    pub fn overlapping(&self, names: impl IntoIterator<Item = Name>) -> FxHashSet<Name> {
        let reached = names.into_iter().map(|name| (name,)).collect();
        let mut rules = OverlapRules {
            fresh: self.all_roots(),
            step: self.steps(),
            reached,
            ..OverlapRules::default()
        };
        rules.run();
        rules.overlaps.into_iter().map(|(name,)| name).collect()
    }

    /// Whether all memory that `name` may refer to was allocated after `start`, and may be consumed.
    pub fn is_owned_since(&self, name: Name, start: Point) -> bool {
        self.follow(name).all(|(reached, _)| {
            self.bound_at(reached) > start && !self.protected.contains(&reached)
        })
    }

    /// Every consumption in order, including those at the entries and exits of loops.
    pub fn consumptions(&self) -> &[(Point, Name)] {
        &self.consumptions
    }

    /// Where a root's memory may be consumed, in order.
    pub fn consumed_at(&self, root: Name) -> &[Point] {
        self.consumed_at.get(root)
    }

    /// Whether anything consumes memory that `name` may refer to.
    pub fn is_ever_consumed(&self, name: Name) -> bool {
        self.consumed_within.contains_key(&name)
    }

    /// Whether memory that `name` may refer to is consumed at one of these points.
    pub fn is_consumed_during(&self, name: Name, points: Range<Point>) -> bool {
        let Some(hull) = self.consumed_within.get(&name) else {
            return false;
        };
        let asked = i128::from(points.start.0)..i128::from(points.end.0);
        if asked.contains(&hull.low) || asked.contains(&hull.high) {
            return true;
        }
        hull.low < asked.start
            && asked.end <= hull.high
            && self.nearest_roots(name).any(|root| {
                let all = self.consumed_at(root);
                all.get(all.partition_point(|&at| at < points.start))
                    .is_some_and(|&at| at < points.end)
            })
    }

    /// Where a name is bound. One that holds no memory counts as bound before everything.
    pub fn bound_at(&self, name: Name) -> Point {
        self.bound.get(&name).map_or(Point(0), |&at| at)
    }

    /// Whether the body of a loop consumes this parameter of it.
    pub fn loop_consumes(&self, parameter: Name) -> bool {
        self.taken
            .binary_search_by_key(&parameter, |carried| carried.parameter)
            .is_ok()
    }

    /// Why `name` may refer to `root`: a shortest chain from one to the other, each a view of the next.
    pub fn chain(&self, name: Name, root: Name) -> Vec<Name> {
        let viewer: FxHashMap<Name, Name> = self.follow(name).collect();
        let towards_name =
            |current: &Name| viewer.get(current).copied().filter(|next| next != current);
        let mut chain: Vec<Name> = std::iter::successors(Some(root), towards_name).collect();
        chain.reverse();
        chain
    }
}
