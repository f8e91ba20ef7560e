//! The facts about accumulators that the verifier checks. A point is the key of a statement.
//!
//! This runs before types are checked, so it assumes nothing about the lengths of lists.

use super::fact;
use crate::*;
use arrc_analyses::Point;
use arrc_analyses::accumulators::{Accumulators, Facts};

fn flows<A: Into<Atom> + Copy>(facts: &mut Facts, from: &[A], to: &[Name]) {
    facts.flows.extend(from.iter().zip(to).filter_map(|(&from, &to)| Some((fact(from.into().name()?), fact(to)))));
}

fn reads(facts: &mut Facts, at: Point, operands: &[Atom]) {
    facts.reads.extend(operands.iter().filter_map(|operand| operand.name()).map(|name| (at, fact(name))));
}

fn statement<L: Language>(facts: &mut Facts, statement: &Statement<L>) {
    let (at, bound) = (Point(statement.key().0), &statement.names);
    match &statement.expression {
        Expression::Atom(value) => flows(facts, &[*value], bound),
        Expression::If { then, otherwise, .. } => {
            [then, otherwise].into_iter().for_each(|arm| flows(facts, &arm.results, bound))
        }
        Expression::Loop { form, initial, body } => {
            let carried = body.parameters.get(form.counters()..).unwrap_or_default();
            flows(facts, initial, carried);
            flows(facts, &body.results, carried);
            flows(facts, carried, bound);
        }
        Expression::Accumulate { accumulator, slice, values } => {
            facts.updates.push((at, fact(*accumulator), slice.len()));
            flows(facts, &[*accumulator], bound);
            reads(facts, at, values);
        }
        Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
            let mut lent = map.body.parameters.iter().skip(map.space.len());
            for (output, taken, given) in map.shares() {
                let results = map.body.results.get(taken).unwrap_or_default();
                if let Output::Accumulator(accumulator) = output {
                    flows(facts, &[*accumulator], lent.next().map_or(&[], std::slice::from_ref));
                    flows(facts, results, bound.get(given).unwrap_or_default());
                } else {
                    reads(facts, at, results);
                }
            }
        }
        Expression::WithAccumulators { targets, body } => {
            let others = body.results.get(targets.len()..).unwrap_or_default();
            for ((target, &root), result) in targets.iter().zip(&body.parameters).zip(&body.results) {
                facts.opens.push((fact(root), target.rank));
                facts.closes.extend(result.name().map(|result| (at, fact(result), fact(root))));
                facts
                    .leaves
                    .extend(others.iter().filter_map(|other| other.name()).map(|other| (at, fact(other), fact(root))));
            }
            flows(
                facts,
                others,
                bound.get(targets.iter().map(|target| target.arrays.len()).sum()..).unwrap_or_default(),
            );
        }
        other => other.for_each_operand(&mut |operand| reads(facts, at, &[operand])),
    }
}

pub(crate) fn of<L: Language>(block: &Block<L>) -> Accumulators {
    if !block.any(&mut |statement| matches!(statement.expression, Expression::WithAccumulators { .. })) {
        return Accumulators::default();
    }
    let mut facts = Facts::default();
    block.for_each_statement(&mut |each| statement(&mut facts, each));
    Accumulators::of(facts)
}
