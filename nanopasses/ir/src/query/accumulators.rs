//! Which arrays an accumulator stands for, and where they are updated. A point is the key of a statement.
//!
//! The verifier asks before types are checked, so this assumes nothing about the lengths of lists.

use super::facts::{fact, variable};
use crate::language::Language;
use crate::tree::{Block, Expression, Launch, Output, Statement};
use crate::types::{Atom, Name};
use arrc_analyses::Point;
use arrc_analyses::accumulators::{self, Facts};

/// The part of a list that is there. A list that is too short is reported with the types.
fn part<T>(items: &[T], range: impl std::slice::SliceIndex<[T], Output = [T]>) -> &[T] {
    items.get(range).unwrap_or(&[])
}

fn flows<A: Into<Atom> + Copy>(facts: &mut Facts, from: &[A], to: &[Name]) {
    facts.flows.extend(
        from.iter()
            .zip(to)
            .filter_map(|(&from, &to)| Some((fact(from.into().name()?), fact(to)))),
    );
}

fn reads(facts: &mut Facts, at: Point, operands: &[Atom]) {
    facts.reads.extend(
        operands
            .iter()
            .filter_map(|operand| operand.name())
            .map(|name| (at, fact(name))),
    );
}

fn statement<L: Language>(facts: &mut Facts, statement: &Statement<L>) {
    let (at, bound) = (Point(statement.key().0), &statement.names);
    match &statement.expression {
        Expression::Atom(value) => flows(facts, &[*value], bound),
        Expression::If {
            then, otherwise, ..
        } => [then, otherwise]
            .into_iter()
            .for_each(|arm| flows(facts, &arm.results, bound)),
        Expression::Loop {
            form,
            initial,
            body,
        } => {
            let carried = part(&body.parameters, form.counters()..);
            flows(facts, initial, carried);
            flows(facts, &body.results, carried);
            flows(facts, carried, bound);
        }
        Expression::Accumulate {
            accumulator,
            slice,
            values,
        } => {
            facts.updates.push((at, fact(*accumulator), slice.len()));
            flows(facts, &[*accumulator], bound);
            reads(facts, at, values);
        }
        Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
            let mut lent = map.body.parameters.iter().skip(map.space.len());
            for (output, taken, given) in map.shares() {
                let results = part(&map.body.results, taken);
                if let Output::Accumulator(accumulator) = output {
                    flows(
                        facts,
                        &[*accumulator],
                        lent.next().map_or(&[], std::slice::from_ref),
                    );
                    flows(facts, results, part(bound, given));
                } else {
                    reads(facts, at, results);
                }
            }
        }
        Expression::WithAccumulators { targets, body } => {
            let others = part(&body.results, targets.len()..);
            for ((target, &root), result) in targets.iter().zip(&body.parameters).zip(&body.results)
            {
                facts.opens.push((fact(root), target.rank));
                facts
                    .closes
                    .extend(result.name().map(|result| (at, fact(result), fact(root))));
                facts.leaves.extend(
                    others
                        .iter()
                        .filter_map(|other| other.name())
                        .map(|other| (at, fact(other), fact(root))),
                );
            }
            flows(
                facts,
                others,
                part(
                    bound,
                    targets.iter().map(|target| target.arrays.len()).sum()..,
                ),
            );
        }
        other => other.for_each_operand(&mut |operand| reads(facts, at, &[operand])),
    }
}

/// The accumulators that some code opens. A *root* is the parameter through which one enters its region.
#[derive(Default)]
pub struct Accumulators(pub(crate) accumulators::Accumulators);

impl Accumulators {
    pub fn of<L: Language>(block: &Block<L>) -> Self {
        if !block.any(&mut |statement| {
            matches!(statement.expression, Expression::WithAccumulators { .. })
        }) {
            return Self::default();
        }
        let mut facts = Facts::default();
        block.for_each_statement(&mut |each| statement(&mut facts, each));
        Self(accumulators::Accumulators::of(facts))
    }

    /// The root that an accumulator comes from, unless it was opened outside the block.
    pub fn root_of(&self, name: Name) -> Option<Name> {
        let all = &self.0.stands_for;
        all.binary_search_by_key(&fact(name), |&(each, _)| each)
            .ok()
            .map(|position| variable(all[position].1))
    }

    /// Whether a statement is itself an update of the arrays that a root was opened on.
    pub fn updates<L: Language>(&self, statement: &Statement<L>, root: Name) -> bool {
        self.0
            .updated_at
            .binary_search(&(fact(root), Point(statement.key().0)))
            .is_ok()
    }
}
