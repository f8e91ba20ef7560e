//! From the adjoints of a map's results to those of its body's: the rules for reductions, scans,
//! scatters and histograms. Each is parallel, and works on the arrays of what the body gave.
//!
//! | Output | An operand's adjoint is |
//! | --- | --- |
//! | a sum | the result's; in a scan, the sum of the results' from there on |
//! | a minimum or maximum | the result's, for the first operand that equals it |
//! | any reduction | that of `x` in `before ⊕ x ⊕ after`, from a scan in each direction |
//! | any scan | the solution of a linear recurrence, from a scan of affine maps |
//! | a scatter | the result's, where it was written |
//!
//! A product has no rule of its own. Dividing it by a factor would be wrong wherever it has underflowed.

use super::super::context::L;
use super::operands::{Operands, rows};
use super::scans::scan_backwards;
use super::state::{Adjoint, Reverse};
use crate::arrays::{Arrays, elementwise_operators, is_sum};
use arrc_ir::Operator::*;
use arrc_ir::*;

/// The most components of a scan whose Jacobians are multiplied out, at a cost that grows with the cube.
const WIDEST_SCAN: usize = 6;

/// The adjoint of one of a body's results.
#[derive(Clone, Copy)]
pub(super) enum Seed {
    Same(Atom),
    /// An array with a row for each iteration.
    Each(Atom),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Sum,
    Extremum,
    General,
}

/// The parallel rule for a reduction, scan or histogram whose operator has no active free variables.
pub(super) fn rule(names: &Names, output: &Output<L>, monoid: &Monoid<L>) -> Option<Rule> {
    let types: Vec<Type> = monoid
        .neutral
        .iter()
        .map(|&neutral| names.type_of(neutral))
        .collect();
    let numbers = || types.iter().filter(|ty| ty.element() != ScalarType::Bool);
    match (output, elementwise_operators(monoid).as_deref()) {
        _ if is_sum(monoid) => Some(Rule::Sum),
        (Output::Scan(_), _) => {
            let is_uniform = numbers().all(|a| a.is_scalar() && numbers().all(|b| a == b));
            (is_uniform && (1..=WIDEST_SCAN).contains(&numbers().count())).then_some(Rule::General)
        }
        (_, Some([Min | Max])) => Some(Rule::Extremum),
        (Output::Reduce(_), _) => Some(Rule::General),
        _ => None,
    }
}

impl Reverse<'_, '_, '_> {
    /// Gives the adjoints of the body's results, and adds to those of the arrays that the map writes to.
    pub fn seeds(&mut self, statement: &Statement<L>, map: &Map<L>) -> Vec<Option<Seed>> {
        let mut seeds = vec![None; map.body.results.len()];
        let mut collected = None;
        for (output, taken, given) in map.shares() {
            let names = &statement.names[given];
            if !names.iter().any(|name| self.adjoints.contains_key(name)) {
                continue;
            }
            let first = taken.end - names.len();
            let rule = output
                .monoid()
                .and_then(|monoid| rule(self.builder.names, output, monoid));
            let found: Vec<Seed> = match (output, rule) {
                (Output::Collect, _) => vec![Seed::Each(self.take_value(names[0]))],
                (Output::Reduce(_), Some(Rule::Sum)) => names
                    .iter()
                    .map(|&name| Seed::Same(self.take_value(name)))
                    .collect(),
                _ => {
                    let all: &Vec<Atom> = collected.get_or_insert_with(|| self.collect_all(map));
                    let operands = Operands {
                        width: map.width(),
                        indices: &all[taken.start..first],
                        values: &all[first..taken.end],
                    };
                    self.undo_output(output, rule, names, &operands)
                        .into_iter()
                        .map(Seed::Each)
                        .collect()
                }
            };
            seeds.splice(first..taken.end, found.into_iter().map(Some));
        }
        seeds
    }

    /// The arrays of all the body's results. Usually the body only reads, and these turn out to be its inputs.
    fn collect_all(&mut self, map: &Map<L>) -> Vec<Atom> {
        let lend = |output: &Output<L>| {
            if let Output::Accumulator(_) = output {
                vec![output.clone()]
            } else {
                vec![Output::Collect; output.takes()]
            }
        };
        let (body, outputs) = (
            self.again(&map.body, Substitution::default()),
            map.outputs.iter().flat_map(lend).collect(),
        );
        let all = Map {
            space: map.space.clone(),
            body,
            outputs,
            parallelism: map.parallelism,
        };
        atoms(&self.builder.bind_all(
            "operands",
            self.builder.map_types(&all),
            Expression::Map(all),
        ))
    }

    fn undo_output(
        &mut self,
        output: &Output<L>,
        rule: Option<Rule>,
        names: &[Name],
        operands: &Operands,
    ) -> Vec<Atom> {
        match (output, rule) {
            (Output::Write(target), Some(Rule::Extremum)) => {
                vec![self.extremum(names[0], target.arrays[0].into(), operands)]
            }
            (Output::Reduce(monoid), Some(Rule::Extremum)) => {
                vec![self.extremum(names[0], monoid.neutral[0], operands)]
            }
            (Output::Write(target), Some(_)) => self.histogram_sum(names, target, operands),
            (Output::Write(target), None) => self.scatter(names, target, operands),
            (Output::Scan(monoid), Some(Rule::Sum)) => {
                let (adjoints, sum) = (self.take_all(names), monoid.renamed(self.builder.names));
                scan_backwards(self.builder, operands.width, sum, &adjoints)
            }
            (Output::Scan(monoid), _) => self.scan(names, monoid, operands),
            (Output::Reduce(monoid), _) => self.reduction(names, monoid, operands),
            (Output::Collect | Output::Accumulator(_), _) => self.take_all(names),
        }
    }

    pub fn take_all(&mut self, names: &[Name]) -> Vec<Atom> {
        names.iter().map(|&name| self.take_value(name)).collect()
    }

    fn histogram_sum(
        &mut self,
        names: &[Name],
        target: &Target<L>,
        operands: &Operands,
    ) -> Vec<Atom> {
        let undo = |(&name, &old): (&Name, &Name)| {
            let adjoint = self
                .take(name)
                .unwrap_or_else(|| Adjoint::Owned(self.take_value(name)));
            let gathered = self.builder.nest(&[operands.width], &mut |builder, index| {
                let place = rows(builder, operands.indices, index[0]);
                builder.at_or_zero(adjoint.atom(), &place)
            });
            self.add(old, adjoint);
            gathered
        };
        names.iter().zip(&target.arrays).map(undo).collect()
    }

    /// Each position has [one writer](super::super::writers).
    fn scatter(
        &mut self,
        names: &[Name],
        target: &Target<L>,
        &Operands { width, indices, .. }: &Operands,
    ) -> Vec<Atom> {
        let rank = target.rank;
        let overwrite = |arrays| {
            vec![Output::Write(Target {
                arrays,
                rank,
                combine: None,
            })]
        };
        let adjoints: Vec<Name> = names
            .iter()
            .filter_map(|&name| self.take_owned(name).name())
            .collect();
        let gathered = self.builder.tabulate(width, |builder, index| {
            let place = rows(builder, indices, index);
            adjoints
                .iter()
                .map(|&adjoint| builder.at_or_zero(adjoint.into(), &place))
                .collect()
        });
        let zeros: Vec<Atom> = adjoints
            .iter()
            .map(|&adjoint| self.builder.zeros(&self.ty(adjoint).peel(rank)))
            .collect();
        let cleared = self
            .builder
            .map(width, overwrite(adjoints), |builder, index, _| {
                [rows(builder, indices, index), zeros].concat()
            });
        target
            .arrays
            .iter()
            .zip(cleared)
            .for_each(|(&old, adjoint)| self.add(old, Adjoint::Owned(adjoint.into())));
        atoms(&gathered)
    }

    /// `old` comes first: the neutral element of a reduction, or what the bins of a histogram held.
    fn extremum(&mut self, result: Name, old: Atom, operands: &Operands) -> Atom {
        let (adjoint, shape) = (self.take_value(result), self.ty(result).shape().to_vec());
        let zero = self.builder.constant_like(adjoint, 0.0);
        let [kept, adjoint] = [Equal, NotEqual].map(|comparison| {
            self.builder
                .elementwise(&[old, result.into(), adjoint], &mut |builder, bin| {
                    let applies = builder.binary(comparison, bin[0], bin[1]);
                    builder.select(applies, bin[2], zero)
                })
        });
        self.add(old, Adjoint::Owned(kept));
        let candidates = operands.each(self.builder, &[result.into()], |builder, index, pair| {
            let attains = builder.scalar(Equal, pair);
            builder.select(attains, index, i64::MAX)
        });
        let first = operands.combine(self.builder, Min, i64::MAX.into(), &shape, candidates);
        operands.each(self.builder, &[first, adjoint], |builder, index, found| {
            let is_first = builder.binary(Equal, found[1], index);
            builder.select(is_first, found[2], zero)
        })
    }
}
