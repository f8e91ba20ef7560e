//! A map, as a loop over some of its points. [`super::tasks`] shares those out among threads.

use super::state::{Bins, Lowering, Value};
use super::totals::{Total, parts};
use crate::products::Product;
use arrc_ir::{Expression, Language, Map, Name, Operator, Output, ScalarType, Statement};
use arrc_plan::loops::{self, Argument, Frame, Operand, Routine, Structure, View};

/// A float total is taken in blocks of this many points, and then of the blocks, so that no partial sum
/// grows so large that its terms are lost. An `f16` has fewer digits to lose.
const BLOCK: i64 = 1 << 12;
const HALF_BLOCK: i64 = 1 << 6;

/// Where one output's values go.
#[derive(Clone)]
pub enum Sink<'a, L: Language> {
    Collect(View),
    /// A total that the loop carries.
    Reduce(Total<'a, L>),
    /// A total of arrays, which is combined into these in place.
    Gather(Total<'a, L>, Vec<View>),
    Scan(Total<'a, L>, Vec<View>),
    /// A scan of one block, whose prefixes each follow this total of the blocks before it.
    ScanAfter(Total<'a, L>, Vec<View>, Vec<Value>),
    Write(Bins<'a, L>),
    /// The root of an accumulator that the body updates.
    Lend(Name),
}

/// What the loop carries for each sink.
pub type Carried = Vec<Vec<Value>>;

impl<'a, L: Language> Sink<'a, L> {
    pub fn carried_total(&self) -> Option<&Total<'a, L>> {
        if let Self::Reduce(total) | Self::Scan(total, _) | Self::ScanAfter(total, ..) = self {
            Some(total)
        } else {
            None
        }
    }
}

impl<'a, L: Language> Lowering<'a, L> {
    pub(super) fn map(&mut self, statement: &'a Statement<L>, map: &'a Map<L>) {
        if let Some(Product { factors, absorbs }) = Product::of(self.names, map) {
            let product = self.allocate_for(statement.key());
            let matrices = [
                product.clone(),
                self.array(factors[0]),
                self.array(factors[1]),
            ]
            .map(Argument::Array);
            self.code
                .routine(Routine::Product { absorbs }, matrices.into(), &[]);
            return self.bind(statement.key(), Value::Array(product));
        }
        let sinks: Vec<_> = map
            .shares()
            .map(|(output, _, given)| self.sink(output, &statement.names[given]))
            .collect();
        let totals = self.split(statement, map, &sinks).unwrap_or_else(|| {
            let (range, start) = (
                [0.into(), self.scalar(map.width())],
                self.starts(&sinks, true.into()),
            );
            self.points(map, &sinks, range, start)
        });
        for ((sink, total), (.., given)) in sinks.iter().zip(totals).zip(map.shares()) {
            let values = match sink {
                Sink::Collect(array) => vec![Value::Array(array.clone())],
                Sink::Gather(_, arrays)
                | Sink::Scan(_, arrays)
                | Sink::Write(Bins { arrays, .. }) => {
                    arrays.iter().cloned().map(Value::Array).collect()
                }
                // A total may still be the neutral element or a row of an input, and a result is fresh.
                Sink::Reduce(own) if !own.is_scalar() => total
                    .into_iter()
                    .map(|value| self.duplicate(value))
                    .collect(),
                Sink::Reduce(own) if self.identities(own) != own.neutral => {
                    self.combine(own, &own.neutral, &total)
                }
                Sink::Reduce(_) | Sink::ScanAfter(..) | Sink::Lend(_) => total,
            };
            self.bind_all(&statement.names[given], values);
        }
    }

    fn sink(&mut self, output: &'a Output<L>, names: &[Name]) -> Sink<'a, L> {
        let allocate = |this: &mut Self| {
            names
                .iter()
                .map(|name| this.allocate_for(*name))
                .collect::<Vec<_>>()
        };
        match output {
            Output::Collect => Sink::Collect(self.allocate_for(names[0])),
            Output::Scan(monoid) => Sink::Scan(self.total(monoid), allocate(self)),
            Output::Write(target) => Sink::Write(self.bins_of(target)),
            Output::Accumulator(accumulator) => {
                Sink::Lend(self.root(*accumulator).unwrap_or(*accumulator))
            }
            Output::Reduce(monoid) => {
                let total = self.total(monoid);
                if total.primitives.is_none()
                    || !total
                        .neutral
                        .iter()
                        .all(|value| matches!(value, Value::Array(_)))
                {
                    return Sink::Reduce(total);
                }
                let arrays = allocate(self);
                arrays
                    .iter()
                    .zip(&total.neutral)
                    .for_each(|(array, neutral)| self.write(array, neutral));
                Sink::Gather(total, arrays)
            }
        }
    }

    /// What a loop starts from. Only a scan's first loop has the neutral element itself.
    pub(super) fn starts(&mut self, sinks: &[Sink<'a, L>], is_first: Operand) -> Carried {
        let start = |sink: &Sink<'a, L>| match sink.carried_total() {
            None => Vec::new(),
            Some(total) if !total.is_scalar() => total.neutral.clone(),
            Some(total) if matches!(sink, Sink::Reduce(_)) => self.identities(total),
            Some(total) => {
                let pairs = parts(&total.neutral)
                    .into_iter()
                    .zip(parts(&self.identities(total)));
                pairs
                    .map(|(neutral, identity)| {
                        Value::Scalar(self.code.select(is_first, neutral, identity))
                    })
                    .collect()
            }
        };
        sinks.iter().map(start).collect()
    }

    /// Whether a block prints anything, which it must do in order and on the calling thread.
    pub(super) fn may_trace(&self, block: &arrc_ir::Block<L>) -> bool {
        self.traces
            && block.any(&mut |inner| {
                matches!(
                    inner.expression,
                    Expression::Trace { .. } | Expression::Call { .. }
                )
            })
    }

    fn regroup(&mut self, models: &Carried, mut parts: &[Operand]) -> Carried {
        models
            .iter()
            .map(|models| self.reassemble(models, &mut parts))
            .collect()
    }

    /// Runs a range of the map's points.
    pub(super) fn points(
        &mut self,
        map: &'a Map<L>,
        sinks: &[Sink<'a, L>],
        [start, end]: [Operand; 2],
        first: Carried,
    ) -> Carried {
        let blocked: Vec<Option<&Total<L>>> = (sinks.iter())
            .map(|sink| {
                sink.carried_total()
                    .filter(|total| matches!(sink, Sink::Reduce(_)) || total.primitives.is_some())
            })
            .map(|total| total.filter(|total| total.is_scalar() && self.drifts(total)))
            .collect();
        let has_halves = blocked
            .iter()
            .flatten()
            .flat_map(|total| &total.monoid.neutral)
            .any(|own| self.names.element_of(*own) == ScalarType::F16);
        let (size, count) = (
            if has_halves { HALF_BLOCK } else { BLOCK },
            self.code.binary(Operator::Subtract, end, start),
        );
        let is_short = [count, self.scalar(map.width())]
            .iter()
            .any(|count| count.integer().is_some_and(|count| count <= size.into()));
        if is_short || blocked.iter().all(Option::is_none) {
            return self.stretch(map, sinks, [start, end], first);
        }
        let padded = self.code.add(count, size - 1);
        let blocks = self
            .code
            .binary(Operator::ShiftRight, padded, i64::from(size.ilog2()));
        let last =
            self.count(
                [0.into(), blocks],
                parts(&first.concat()),
                None,
                |this, block, carried| {
                    let (before, distance) = (
                        this.regroup(&first, carried),
                        this.code.multiply(block, size),
                    );
                    let low = this.code.add(start, distance);
                    let high = this.code.add(low, size);
                    let high = this.code.binary(Operator::Min, high, end);
                    let fresh = blocked.iter().zip(&before).map(|(total, own)| {
                        total.map_or(own.clone(), |total| this.identities(total))
                    });
                    let fresh = fresh.collect();
                    let within =
                        sinks
                            .iter()
                            .zip(&blocked)
                            .zip(&before)
                            .map(|((sink, blocked), before)| match sink {
                                Sink::Scan(total, arrays) if blocked.is_some() => {
                                    Sink::ScanAfter(total.clone(), arrays.clone(), before.clone())
                                }
                                other => other.clone(),
                            });
                    let after = this.stretch(map, &within.collect::<Vec<_>>(), [low, high], fresh);
                    let next = blocked.iter().zip(before).zip(after).flat_map(
                        |((total, before), after)| match total {
                            Some(total) => this.combine(total, &before, &after),
                            None => after,
                        },
                    );
                    parts(&next.collect::<Vec<_>>())
                },
            );
        self.regroup(&first, &last)
    }

    /// One loop over a range of points.
    fn stretch(
        &mut self,
        map: &'a Map<L>,
        sinks: &[Sink<'a, L>],
        range: [Operand; 2],
        first: Carried,
    ) -> Carried {
        let initial = parts(&first.concat());
        // Totals that are taken in any order must start from nothing, and are then added to what came before.
        let scans = sinks
            .iter()
            .any(|sink| matches!(sink, Sink::Scan(..) | Sink::ScanAfter(..)));
        let combine = self.is_unordered(map, sinks).then(|| {
            if scans {
                loops::Block::default()
            } else {
                self.combiner(sinks, &first)
            }
        });
        let from = if combine.is_some() && !scans {
            self.starts(sinks, false.into())
        } else {
            first.clone()
        };
        let start = parts(&from.concat());
        let last = self.count(range, start.clone(), combine, |this, index, carried| {
            let carried = this.regroup(&first, carried);
            parts(&this.point(map, sinks, index, carried).concat())
        });
        let last = self.regroup(&first, &last);
        if start == initial {
            return last;
        }
        let joined = sinks.iter().zip(first.iter().zip(&from)).zip(last).map(
            |((sink, (first, from)), last)| match sink.carried_total() {
                Some(total) if first != from => self.combine(total, first, &last),
                _ => last,
            },
        );
        joined.collect()
    }

    /// Whether the points depend on each other through nothing but totals.
    fn is_unordered(&self, map: &Map<L>, sinks: &[Sink<'a, L>]) -> bool {
        let is_unordered = |sink: &Sink<L>| match sink {
            Sink::Collect(_) | Sink::Gather(..) => true,
            Sink::Reduce(total) => total.is_scalar() && total.commutes(),
            Sink::Scan(total, _) | Sink::ScanAfter(total, ..) => {
                total.is_scalar() && total.primitives.is_some()
            }
            Sink::Write(bins) => bins.is_simple(),
            Sink::Lend(root) => self.bins.get(root).is_some_and(Bins::is_simple),
        };
        sinks.iter().all(is_unordered) && !self.may_trace(&map.body)
    }

    /// The block that combines two lists of all the carried totals.
    fn combiner(&mut self, sinks: &[Sink<'a, L>], models: &Carried) -> loops::Block {
        let types = self.code.types_of(&parts(&models.concat()));
        self.nested(Frame::Branch, &types.repeat(2), |this, both| {
            let [left, right] =
                [&both[..types.len()], &both[types.len()..]].map(|side| this.regroup(models, side));
            let totals = sinks
                .iter()
                .zip(left.iter().zip(&right))
                .filter_map(|(sink, sides)| Some((sink.carried_total()?, sides)));
            parts(
                &totals
                    .flat_map(|(total, (left, right))| this.combine(total, left, right))
                    .collect::<Vec<_>>(),
            )
        })
    }

    fn point(
        &mut self,
        map: &'a Map<L>,
        sinks: &[Sink<'a, L>],
        index: Operand,
        carried: Carried,
    ) -> Carried {
        self.bind(map.index(), Value::Scalar(index));
        let mut destinations = vec![None; map.body.results.len()];
        for (sink, (_, taken, _)) in sinks.iter().zip(map.shares()) {
            if let Sink::Collect(array) = sink {
                destinations[taken.start] = Some(self.code.row(array, &[index]));
            }
        }
        let results = self.run_into(&map.body, &destinations);
        let mut next = Vec::new();
        for ((sink, (_, taken, _)), before) in sinks.iter().zip(map.shares()).zip(carried) {
            let values = &results[taken];
            let after = sink
                .carried_total()
                .map_or(Vec::new(), |total| self.combine(total, &before, values));
            match sink {
                Sink::Scan(_, arrays) => arrays
                    .iter()
                    .zip(&after)
                    .for_each(|(array, value)| self.write_row(array, &[index], value)),
                Sink::ScanAfter(total, arrays, earlier) => {
                    let prefixes = self.combine(total, earlier, &after);
                    arrays
                        .iter()
                        .zip(&prefixes)
                        .for_each(|(array, value)| self.write_row(array, &[index], value))
                }
                Sink::Gather(total, arrays) => self.gather(total, arrays, values),
                Sink::Write(bins) => {
                    let (place, values) = values.split_at(bins.target.rank);
                    let place: Vec<Operand> =
                        place.iter().map(|index| self.as_scalar(index)).collect();
                    self.update(bins, &place, values);
                }
                Sink::Collect(_) | Sink::Reduce(_) | Sink::Lend(_) => {}
            }
            next.push(after);
        }
        next
    }

    pub(super) fn gather(&mut self, total: &Total<L>, arrays: &[View], values: &[Value]) {
        for ((array, value), operator) in arrays
            .iter()
            .zip(values)
            .zip(total.primitives.iter().flatten())
        {
            let (array, value) = self.flattened(array, value);
            self.store(&array, &value, Some(*operator));
        }
    }
}
