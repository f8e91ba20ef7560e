//! Which names are needed at all, and where is each used for the last time?

use crate::aliases::Aliases;
use crate::ids::{Name, Point, Region};
use crate::ownership;
use crate::table::Table;
use crate::witness::run;
use ascent::{ascent, ascent_run};
use rustc_hash::{FxHashMap, FxHashSet};

/// What `results` require, directly or not, and themselves. A cycle alone keeps nothing alive. Computing the first
/// name of a pair takes the second.
pub fn needed(
    results: impl IntoIterator<Item = Name>,
    requires: Vec<(Name, Name)>,
) -> FxHashSet<Name> {
    let requires: Table<Name, Name> = requires.into_iter().collect();
    needed_on_demand(results, |name| requires.get(name).iter().copied())
}

/// The same, at a cost that follows the answer's size and not the program's.
pub fn needed_on_demand<Operands: IntoIterator<Item = Name>>(
    results: impl IntoIterator<Item = Name>,
    requires: impl Fn(Name) -> Operands,
) -> FxHashSet<Name> {
    let results: Vec<Name> = results.into_iter().collect();
    let rules = ascent_run! {
        relation needed(Name);
        needed(name) <-- for &name in &results;

        // What a needed name requires is needed.
        needed(operand) <-- needed(name), for operand in requires(*name);
    };
    rules.needed.into_iter().map(|(name,)| name).collect()
}

ascent! {
    struct LastUseRules;

    /// The block binds the name at the point.
    relation binds(Region, Point, Name);
    /// The statement or the results at the point, directly in the block, use the name at any depth.
    relation uses(Region, Point, Name);

    // A name lives at least where it is bound.
    lattice lives_until(Name, u32);
    lives_until(name, at.0) <-- binds(_, at, name);

    // It lives until each statement of its own block that uses it.
    lives_until(name, at.0) <-- uses(block, at, name), binds(block, _, name);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub binds: Vec<(Region, Point, Name)>,
    pub uses: Vec<(Region, Point, Name)>,
}

impl Facts {
    /// For each point, the names that their block does not use after it. An unused name dies where it is bound.
    pub fn last_uses(self) -> Table<Point, Name> {
        let mut rules = LastUseRules {
            binds: self.binds,
            uses: self.uses,
            ..LastUseRules::default()
        };
        run!(rules as liveness::LastUseRules: binds uses lives_until);
        rules
            .lives_until
            .into_iter()
            .map(|(name, at)| (Point(at), name))
            .collect()
    }
}

ascent! {
    struct MemoryRules;

    relation uses(Point, Name);
    relation fresh(Name);
    /// The first name may be the second, or a part of it.
    relation step(Name, Name);

    lattice last_use(Name, u32);
    last_use(name, at.0) <-- uses(at, name);

    // The last use of a name says nothing new if a view of it is used later.
    relation outlived(Name);
    outlived(source) <-- step(name, source), last_use(name, late), last_use(source, early), if early < late;

    // A name is needed until the last use of any view of it.
    lattice needed_until(Name, u32);
    needed_until(name, *at) <-- last_use(name, at), !outlived(name);
    needed_until(source, *at) <-- needed_until(name, at), step(name, source);

    // The memory of a name lives as long as any of its roots is needed.
    lattice lives_until(Name, u32);
    lives_until(root, *at) <-- needed_until(root, at), fresh(root);
    lives_until(name, *at) <-- lives_until(source, at), step(name, source);
}

/// For each name, the last point in the text that uses memory that it may refer to.
pub fn last_use_of_memory(facts: &ownership::Facts, aliases: &Aliases) -> FxHashMap<Name, Point> {
    let (uses, fresh, step) = (facts.uses.clone(), aliases.all_roots(), aliases.steps());
    let mut rules = MemoryRules {
        uses,
        fresh,
        step,
        ..MemoryRules::default()
    };
    rules.run();
    rules
        .lives_until
        .into_iter()
        .map(|(name, at)| (name, Point(at)))
        .collect()
}
