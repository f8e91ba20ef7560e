//! Is any memory used after it was consumed, or consumed by code that does not own it?
//!
//! Control flow is structured, so no fact is carried from point to point: a consumption reaches every
//! later point except those in the other arms of the branches around it. Going round a loop needs no
//! rule either, since repeated code may consume only what it allocates.

use crate::aliases::Aliases;
use crate::ownership::{Carried, Facts};
use crate::{Name, Point, Region};
use ascent::ascent;
use std::collections::BTreeSet;

ascent! {
    struct Rules;

    /// The name may refer to the memory that the root allocated.
    relation may_refer(Name, Name);
    relation bound(Name, Point);
    relation uses(Point, Name);
    relation consumes(Point, Name);
    /// The points, in order, that consume a name that may refer to the root.
    relation killed_at(Name, Vec<Point>);
    relation returns(Point, Name);
    /// The root may only be read.
    relation protected(Name);
    relation global(Name);
    relation carried(Carried);
    /// The point lies in code that may run many times, which starts at the second point.
    relation repeats(Point, Point);
    relation in_arm(Point, Region);
    relation outer_arm(Region, Region);
    /// After this arm, control jumps over the points between these two.
    relation skips(Region, Point, Point);

    // What a loop does not consume must outlast what it does, both as it starts and as an iteration ends.
    uses(c.start, c.initial), uses(c.end, c.next) <-- carried(c), !consumes(c.entry, c.initial);

    // Consuming a name kills whatever it may refer to.
    relation kills(Point, Name, Name);
    kills(at, name, root) <-- consumes(at, name), may_refer(name, root);

    // A use is late if its memory was consumed since the name was bound. A name bound after that is the
    // result of an arm that did not consume it, or else comes from a use that is itself reported.
    relation late_use(Point, Name, Point, Name, Name);
    late_use(used, name, at, by, root) <--
        killed_at(root, points), may_refer(name, root), bound(name, since), uses(used, name),
        for at in between(points, *since, *used), consumes(at, by);

    // A point in an arm is in the arms around that one.
    in_arm(at, outer) <-- in_arm(at, arm), outer_arm(arm, outer);

    // A use in another arm never follows the consumption.
    relation exclusive(Point, Point);
    exclusive(at, used) <-- late_use(used, _, at, _, _), in_arm(at, arm), skips(arm, from, to), if from < used && used < to;

    // Any other late use is an error.
    relation use_after_consume(Point, Name, Point, Name, Name);
    use_after_consume(used, name, at, by, root) <-- late_use(used, name, at, by, root), !exclusive(at, used);

    // An observed parameter or a global may not be consumed.
    relation consumes_protected(Point, Name, Name);
    consumes_protected(at, name, root) <-- kills(at, name, root), protected(root);

    // Repeated code may not consume memory from outside it.
    relation consumes_outer(Point, Name, Name);
    consumes_outer(at, name, root) <-- kills(at, name, root), repeats(at, start), bound(root, since), if since < start;

    // A function's result may not alias a global.
    relation returns_global(Point, Name, Name);
    returns_global(at, name, root) <-- returns(at, name), may_refer(name, root), global(root);
}

/// Searching, rather than joining, keeps a root with many names and many consumptions cheap.
fn between(points: &[Point], from: Point, to: Point) -> impl Iterator<Item = Point> {
    points[points.partition_point(|&at| at <= from)..].iter().copied().take_while(move |&at| at < to)
}

/// A violation of the rules.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub at: Point,
    /// The name that is used, consumed or returned there.
    pub name: Name,
    pub fault: Fault,
    /// The memory in question.
    pub root: Name,
    /// From `name` to `root`, each a view of the next.
    pub chain: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    /// The root is an observed parameter or a global.
    ConsumesProtected,
    /// The root comes from outside the loop or lambda that consumes it.
    ConsumesOuter,
    /// `chain` leads from the name that was consumed to the root.
    UseAfterConsume {
        consumed_at: Point,
        consumed: Name,
        chain: Vec<Name>,
    },
    ReturnsGlobal,
}

/// The first violation at each point, in order.
pub fn check(facts: &Facts, aliases: &Aliases) -> Vec<Finding> {
    if aliases.consumptions().is_empty() && facts.global.is_empty() {
        return Vec::new();
    }
    let killed: BTreeSet<Name> =
        aliases.consumptions().iter().flat_map(|&(_, name)| aliases.roots(name)).copied().collect();
    let mut rules = Rules {
        may_refer: aliases.may_refer(),
        bound: facts.bound.clone(),
        uses: facts.uses.clone(),
        consumes: aliases.consumptions().to_vec(),
        killed_at: killed.into_iter().map(|root| (root, aliases.consumed_at(root).to_vec())).collect(),
        returns: facts.returns.clone(),
        protected: facts.protected.clone(),
        global: facts.global.clone(),
        carried: facts.carried.clone(),
        repeats: facts.repeats.clone(),
        in_arm: facts.in_arm.clone(),
        outer_arm: facts.outer_arm.clone(),
        skips: facts.skips.clone(),
        ..Rules::default()
    };
    rules.run();
    let finding = |at, name, root, fault| Finding { at, name, fault, root, chain: Vec::new() };
    let mut findings = Vec::new();
    for (rows, fault) in [
        (rules.consumes_protected, Fault::ConsumesProtected),
        (rules.consumes_outer, Fault::ConsumesOuter),
        (rules.returns_global, Fault::ReturnsGlobal),
    ] {
        findings.extend(rows.into_iter().map(|(at, name, root)| finding(at, name, root, fault.clone())));
    }
    findings.extend(rules.use_after_consume.into_iter().map(|(at, name, consumed_at, consumed, root)| {
        finding(at, name, root, Fault::UseAfterConsume { consumed_at, consumed, chain: Vec::new() })
    }));
    findings.sort_unstable();
    findings.dedup_by_key(|finding| finding.at);
    for finding in &mut findings {
        finding.chain = aliases.chain(finding.name, finding.root);
        if let Fault::UseAfterConsume { consumed, chain, .. } = &mut finding.fault {
            *chain = aliases.chain(*consumed, finding.root);
        }
    }
    findings
}
