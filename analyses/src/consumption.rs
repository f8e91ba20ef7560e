//! Is any memory used after it was consumed, or consumed by code that does not own it?
//!
//! Control flow is structured, so no fact is carried from point to point: a consumption reaches every
//! later point except those in the other arms of the branches around it. Going round a loop needs no
//! rule either, since repeated code may consume only what it allocates.

use crate::aliases::Aliases;
use crate::ids::{Name, Point, Region};
use crate::ownership::{Carried, Facts};
use crate::witness::run;
use ascent::ascent;

ascent! {
    struct Rules;

    /// The first name may be the second, or a part of it.
    relation step(Name, Name);
    /// The point consumes the first name, and with it the memory that the second allocated.
    relation kills(Point, Name, Name);
    relation bound(Name, Point);
    relation uses(Point, Name);
    relation consumes(Point, Name);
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

    // What was bound before its memory was consumed is dead from then on. A name bound after that is the
    // result of an arm that did not consume it, or else comes from a use that is itself reported.
    relation dead(Name, Point);
    dead(root, at) <-- kills(at, _, root);
    dead(name, at) <-- dead(source, at), step(name, source), bound(name, since), if since < at;

    // A use of a dead name is late.
    relation late_use(Point, Name, Point);
    late_use(used, name, at) <-- dead(name, at), uses(used, name), if at < used;

    // A point in an arm is in the arms around that one.
    in_arm(at, outer) <-- in_arm(at, arm), outer_arm(arm, outer);

    // A use in another arm never follows the consumption.
    relation exclusive(Point, Point);
    exclusive(at, used) <-- late_use(used, _, at), in_arm(at, arm), skips(arm, from, to), if from < used && used < to;

    // Any other late use is an error.
    relation use_after_consume(Point, Name, Point, Name);
    use_after_consume(used, name, at, by) <-- late_use(used, name, at), !exclusive(at, used), consumes(at, by);

    // An observed parameter or a global may not be consumed.
    relation consumes_protected(Point, Name, Name);
    consumes_protected(at, name, root) <-- kills(at, name, root), protected(root);

    // Repeated code may not consume memory from outside it.
    relation consumes_outer(Point, Name, Name);
    consumes_outer(at, name, root) <-- kills(at, name, root), repeats(at, start), bound(root, since), if since < start;

    // A function's result may not alias a global.
    relation may_be_global(Name, Name);
    may_be_global(root, root) <-- global(root);
    may_be_global(name, root) <-- may_be_global(source, root), step(name, source);
    relation returns_global(Point, Name, Name);
    returns_global(at, name, root) <-- returns(at, name), may_be_global(name, root);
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
    let kills = |&(at, name): &(Point, Name)| {
        aliases
            .consumed_roots(name)
            .iter()
            .map(move |&root| (at, name, root))
    };
    let mut rules = Rules {
        step: aliases.steps(),
        kills: aliases.consumptions().iter().flat_map(kills).collect(),
        bound: facts.bound.clone(),
        uses: facts.uses.clone(),
        consumes: aliases.consumptions().to_vec(),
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
    run!(rules as consumption::Rules: step kills bound uses consumes returns protected global carried repeats
        in_arm outer_arm skips dead late_use exclusive use_after_consume consumes_protected consumes_outer
        may_be_global returns_global);
    let finding = |at, name, root, fault| Finding {
        at,
        name,
        fault,
        root,
        chain: Vec::new(),
    };
    let mut findings = Vec::new();
    for (rows, fault) in [
        (rules.consumes_protected, Fault::ConsumesProtected),
        (rules.consumes_outer, Fault::ConsumesOuter),
        (rules.returns_global, Fault::ReturnsGlobal),
    ] {
        findings.extend(
            rows.into_iter()
                .map(|(at, name, root)| finding(at, name, root, fault.clone())),
        );
    }
    findings.extend(rules.use_after_consume.into_iter().map(
        |(at, name, consumed_at, consumed)| {
            finding(
                at,
                name,
                name,
                Fault::UseAfterConsume {
                    consumed_at,
                    consumed,
                    chain: Vec::new(),
                },
            )
        },
    ));
    findings.sort_unstable();
    findings.dedup_by_key(|finding| finding.at);
    // Only the findings that are reported are traced to their root.
    for finding in &mut findings {
        if let Fault::UseAfterConsume {
            consumed, chain, ..
        } = &mut finding.fault
            && let Some(root) = aliases.common_root(finding.name, *consumed)
        {
            (finding.root, *chain) = (root, aliases.chain(*consumed, root));
        }
        finding.chain = aliases.chain(finding.name, finding.root);
    }
    findings
}
