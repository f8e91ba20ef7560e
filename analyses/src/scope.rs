//! Which names does a region take from outside, which does it bind, and is every name in scope where it is used?

use crate::ids::{Name, Point, Region};
use crate::table::Table;
use crate::witness::run;
use ascent::ascent;

ascent! {
    struct FreeRules;

    /// The first region lies directly in the second.
    relation parent(Region, Region);
    relation binds(Region, Name);
    /// The region itself uses the name, not only one inside it.
    relation uses(Region, Name);

    // A name that a region uses and does not bind is free in it.
    relation free(Region, Name);
    free(region, name) <-- uses(region, name), !binds(region, name);

    // It is free in the region around that too, unless that one binds it.
    free(outer, name) <-- free(region, name), parent(region, outer), !binds(outer, name);
}

ascent! {
    struct WithinRules;

    /// The first region lies directly in the second.
    relation parent(Region, Region);

    // What is bound within a region is bound within the region around that.
    relation within(Region, Name);
    within(outer, name) <-- within(region, name), parent(region, outer);
}

/// A tree of regions, with what each binds and uses.
#[derive(Clone, Debug, Default)]
pub struct Regions {
    pub parent: Vec<(Region, Region)>,
    pub binds: Vec<(Region, Name)>,
    pub uses: Vec<(Region, Name)>,
}

impl Regions {
    /// The free names of every region.
    pub fn free(&self) -> Table<Region, Name> {
        let Self {
            parent,
            binds,
            uses,
        } = self.clone();
        let mut rules = FreeRules {
            parent,
            binds,
            uses,
            ..FreeRules::default()
        };
        run!(rules as scope::FreeRules: parent binds uses free);
        rules.free.into_iter().collect()
    }

    /// The names that every region binds, at any depth.
    pub fn bound_within(&self) -> Table<Region, Name> {
        let mut rules = WithinRules {
            parent: self.parent.clone(),
            within: self.binds.clone(),
            ..WithinRules::default()
        };
        rules.run();
        rules.within.into_iter().collect()
    }
}

ascent! {
    struct BindingRules;

    /// The name is in scope after the first point and before the second.
    relation visible(Name, Point, Point);
    relation uses(Point, Name);

    // A use is in scope when it lies in the interval of a binding.
    relation in_scope(Point, Name);
    in_scope(at, name) <-- uses(at, name), visible(name, from, to), if from < at && at < to;

    // Any other use is of an unknown variable.
    relation unknown(Point, Name);
    unknown(at, name) <-- uses(at, name), !in_scope(at, name);

    // No name may be bound twice.
    relation rebound(Point, Name);
    rebound(second, name) <-- visible(name, first, _), visible(name, second, _), if first < second;
}

/// Where names are in scope, and where they are used.
#[derive(Clone, Debug, Default)]
pub struct Bindings {
    pub visible: Vec<(Name, Point, Point)>,
    pub uses: Vec<(Point, Name)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Unknown,
    Rebound,
}

impl Bindings {
    /// Every violation, in order.
    pub fn check(self) -> Vec<(Point, Name, Fault)> {
        let mut rules = BindingRules {
            visible: self.visible,
            uses: self.uses,
            ..BindingRules::default()
        };
        run!(rules as scope::BindingRules: visible uses in_scope unknown rebound);
        let unknown = rules
            .unknown
            .into_iter()
            .map(|(at, name)| (at, name, Fault::Unknown));
        let rebound = rules
            .rebound
            .into_iter()
            .map(|(at, name)| (at, name, Fault::Rebound));
        let mut findings: Vec<_> = unknown.chain(rebound).collect();
        findings.sort_unstable();
        findings
    }
}
