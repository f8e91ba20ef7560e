//! From the adjoints of a map's results to those of its body's: the rules for reductions, scans,
//! scatters and histograms. Each is parallel, and works on the arrays of what the body gave.
//!
//! | Output | An operand's adjoint is |
//! | --- | --- |
//! | a sum | the result's; in a scan, the sum of the results' from there on |
//! | a minimum or maximum | the result's, for the first operand that equals it |
//! | a product | the result's times the other factors, found without dividing by zero |
//! | any reduction | that of `x` in `before ⊕ x ⊕ after`, from a scan in each direction |
//! | any scan | the solution of a linear recurrence, from a scan of affine maps |
//! | a scatter | the result's, for one of the writes to each position |

use super::scans::scan_backwards;
use super::{Adjoint, Builder, L, Reverse};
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
    Product,
    General,
}

/// The parallel rule for a reduction, scan or histogram whose operator has no active free variables.
pub(super) fn rule(names: &Names, output: &Output<L>, monoid: &Monoid<L>) -> Option<Rule> {
    let types: Vec<Type> = monoid.neutral.iter().map(|&neutral| names.type_of(neutral)).collect();
    let numbers = || types.iter().filter(|ty| ty.element() != ScalarType::Bool);
    let is_product = types[0].element().is_float() && (types[0].is_array() || matches!(output, Output::Write(_)));
    match (output, elementwise_operators(monoid).as_deref()) {
        _ if is_sum(monoid) => Some(Rule::Sum),
        (Output::Scan(_), _) => {
            let is_uniform = numbers().all(|a| a.is_scalar() && numbers().all(|b| a == b));
            (is_uniform && numbers().count() <= WIDEST_SCAN).then_some(Rule::General)
        }
        (_, Some([Min | Max])) => Some(Rule::Extremum),
        (_, Some([Multiply])) if is_product => Some(Rule::Product),
        (Output::Reduce(_), _) => Some(Rule::General),
        _ => None,
    }
}

/// One output's share of what the body gave, as arrays with a row for each iteration.
pub(super) struct Operands<'a> {
    pub width: Atom,
    indices: &'a [Atom],
    pub values: &'a [Atom],
}

pub(super) fn rows(builder: &mut Builder, arrays: &[Atom], index: Atom) -> Vec<Atom> {
    arrays.iter().map(|&array| builder.at(array, &[index])).collect()
}

impl Operands<'_> {
    /// A value for each iteration, from its index, its operand, and what some arrays hold where it lands.
    fn each(
        &self,
        builder: &mut Builder,
        landing: &[Atom],
        function: impl Fn(&mut Builder, Atom, &[Atom]) -> Atom,
    ) -> Atom {
        builder.nest(&[self.width], &mut |builder, index| {
            let (place, mut row) = (rows(builder, self.indices, index[0]), rows(builder, &self.values[..1], index[0]));
            row.extend(landing.iter().map(|&array| builder.at_or_zero(array, &place)));
            builder.elementwise(&row, &mut |builder, elements| function(builder, index[0], elements))
        })
    }

    /// Combines rows as the output does, but with another operator. `shape` is the result's.
    fn combine(&self, builder: &mut Builder, operator: Operator, neutral: Scalar, shape: &[Atom], array: Atom) -> Atom {
        let rank = self.indices.len();
        let monoid = builder.row_monoid(operator, neutral, &shape[rank..]);
        let output = match builder.filled(shape, neutral) {
            Atom::Name(bins) if rank > 0 => Output::Write(Target { arrays: vec![bins], rank, combine: Some(monoid) }),
            _ => Output::Reduce(monoid),
        };
        builder
            .map(self.width, vec![output], |builder, index, _| rows(builder, &[self.indices, &[array]].concat(), index))
            [0]
        .into()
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
            let rule = output.monoid().and_then(|monoid| rule(self.builder.names, output, monoid));
            let found: Vec<Seed> = match (output, rule) {
                (Output::Collect, _) => vec![Seed::Each(self.take_value(names[0]))],
                (Output::Reduce(_), Some(Rule::Sum)) => {
                    names.iter().map(|&name| Seed::Same(self.take_value(name))).collect()
                }
                _ => {
                    let all: &Vec<Atom> = collected.get_or_insert_with(|| self.collect_all(map));
                    let operands = Operands {
                        width: map.width(),
                        indices: &all[taken.start..first],
                        values: &all[first..taken.end],
                    };
                    self.undo_output(output, rule, names, &operands).into_iter().map(Seed::Each).collect()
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
        let (body, outputs) =
            (self.again(&map.body, Substitution::default()), map.outputs.iter().flat_map(lend).collect());
        let all = Map { space: map.space.clone(), body, outputs, parallelism: map.parallelism };
        atoms(&self.builder.bind_all("operands", self.builder.map_types(&all), Expression::Map(all)))
    }

    fn undo_output(
        &mut self,
        output: &Output<L>,
        rule: Option<Rule>,
        names: &[Name],
        operands: &Operands,
    ) -> Vec<Atom> {
        let old = if let Output::Write(target) = output { target.arrays.first().copied() } else { None };
        match (output, rule) {
            (_, Some(Rule::Extremum)) => vec![self.extremum(names[0], old, operands)],
            (_, Some(Rule::Product)) => vec![self.product(names[0], old, operands)],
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

    fn histogram_sum(&mut self, names: &[Name], target: &Target<L>, operands: &Operands) -> Vec<Atom> {
        let undo = |(&name, &old): (&Name, &Name)| {
            let adjoint = self.take(name).unwrap_or_else(|| Adjoint::Owned(self.take_value(name)));
            let gathered = self.builder.nest(&[operands.width], &mut |builder, index| {
                let place = rows(builder, operands.indices, index[0]);
                builder.at_or_zero(adjoint.atom(), &place)
            });
            self.add(old, adjoint);
            gathered
        };
        names.iter().zip(&target.arrays).map(undo).collect()
    }

    fn scatter(
        &mut self,
        names: &[Name],
        target: &Target<L>,
        &Operands { width, indices, .. }: &Operands,
    ) -> Vec<Atom> {
        let (rank, shape) = (target.rank, self.ty(names[0]).shape()[..target.rank].to_vec());
        let overwrite = |arrays| vec![Output::Write(Target { arrays, rank, combine: None })];
        // Only the positions that are written are read, so this costs no more than the scatter did.
        let blank = self.builder.bind("writer", Type::array(ScalarType::I64, shape.clone()), Expression::Blank);
        let writers = self.builder.map(width, overwrite(vec![blank]), |builder, index, _| {
            [rows(builder, indices, index), vec![index]].concat()
        })[0];
        let adjoints: Vec<Name> = names.iter().filter_map(|&name| self.take_owned(name).name()).collect();
        let gathered = self.builder.tabulate(width, |builder, index| {
            let place = rows(builder, indices, index);
            let (inside, writer) = (builder.in_bounds(&place, &shape), builder.at_or_zero(writers.into(), &place));
            let is_writer = builder.binary(Equal, writer, index);
            let won = builder.binary(And, inside, is_writer);
            let gather = |&adjoint: &Name| {
                let row = builder.names.ty(adjoint).peel(rank);
                builder.nest(row.shape(), &mut |builder, within| {
                    let zero = Scalar::zero(row.element()).into();
                    builder.branch(won, |builder| vec![builder.at(adjoint, &[&place, within].concat())], |_| vec![zero])
                        [0]
                    .into()
                })
            };
            adjoints.iter().map(gather).collect()
        });
        let zeros: Vec<Atom> =
            adjoints.iter().map(|&adjoint| self.builder.zeros(&self.ty(adjoint).peel(rank))).collect();
        let cleared = self
            .builder
            .map(width, overwrite(adjoints), |builder, index, _| [rows(builder, indices, index), zeros].concat());
        target.arrays.iter().zip(cleared).for_each(|(&old, adjoint)| self.add(old, Adjoint::Owned(adjoint.into())));
        atoms(&gathered)
    }

    /// In a histogram, what a bin held before comes first.
    fn extremum(&mut self, result: Name, old: Option<Name>, operands: &Operands) -> Atom {
        let (mut adjoint, shape) = (self.take_value(result), self.ty(result).shape().to_vec());
        let zero = self.builder.constant_like(adjoint, 0.0);
        if let Some(old) = old {
            let share = |builder: &mut Builder, comparison| {
                builder.elementwise(&[old.into(), result.into(), adjoint], &mut |builder, bin| {
                    let applies = builder.binary(comparison, bin[0], bin[1]);
                    builder.select(applies, bin[2], zero)
                })
            };
            let kept;
            (kept, adjoint) = (share(self.builder, Equal), share(self.builder, NotEqual));
            self.add(old, Adjoint::Owned(kept));
        }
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

    /// Keeps the product of the other factors, the count of zeros, and the sum of the zeros. That sum is
    /// zero, but it is not a constant: it is what keeps second derivatives right.
    fn product(&mut self, result: Name, old: Option<Name>, operands: &Operands) -> Atom {
        let (adjoint, ty) = (self.take_value(result), self.ty(result));
        let [zero, one] = [0.0, 1.0].map(|value| Scalar::from_f64(ty.element(), value));
        let part = |builder: &mut Builder, which: usize, x: Atom| {
            let is_zero = builder.binary(Equal, x, zero);
            let (then, otherwise) = [(one.into(), x), (1.into(), 0.into()), (x, zero.into())][which];
            builder.select(is_zero, then, otherwise)
        };
        let totals = [(0, Multiply, one), (1, Add, 0.into()), (2, Add, zero)].map(|(which, operator, neutral)| {
            let parts = operands.each(self.builder, &[], |builder, _, x| part(builder, which, x[0]));
            let total = operands.combine(self.builder, operator, neutral, ty.shape(), parts);
            old.map_or(total, |old| {
                self.builder.elementwise(&[old.into(), total], &mut |builder, bin| {
                    let own = part(builder, which, bin[0]);
                    builder.binary(operator, own, bin[1])
                })
            })
        });
        // Takes a factor, the three totals and the result's adjoint.
        let others = |builder: &mut Builder, given: &[Atom]| {
            let [factors, count, zeros] = [(0, Divide), (1, Subtract), (2, Subtract)].map(|(which, inverse)| {
                let own = part(builder, which, given[0]);
                builder.binary(inverse, given[1 + which], own)
            });
            let [none, single] = [0, 1].map(|number| builder.binary(Equal, count, number));
            let zeros = builder.select(single, zeros, zero);
            let zeros = builder.select(none, one, zeros);
            let rest = builder.binary(Multiply, factors, zeros);
            builder.binary(Multiply, rest, given[4])
        };
        let landing = [&totals[..], &[adjoint]].concat();
        if let Some(old) = old {
            let share = self
                .builder
                .elementwise(&[&[old.into()], &landing[..]].concat(), &mut |builder, given| others(builder, given));
            self.add(old, Adjoint::Owned(share));
        }
        operands.each(self.builder, &landing, |builder, _, given| others(builder, given))
    }
}
