//! Splits an outermost map into tasks, where its work pays for that.
//!
//! How many there are depends on the sizes alone, and their totals are combined in order, so a result is
//! the same on any number of threads. Updates that two tasks could make to one place go to private copies,
//! which are merged afterwards. A scan's tasks each scan their own points, and then add what came before.

use super::maps::{Carried, Sink};
use super::state::{Bins, Lowering, Value};
use super::totals::{Total, parts};
use super::work::weight;
use arrc_ir::{
    Dimension, Expression, Language, Map, Name, Operator, Parallelism, ScalarType, Statement,
    Target,
};
use arrc_plan::loops::{self, Cut, Frame, Home, Operand, Structure, Type, View};

/// The least work for a task: some tens of microseconds, in the units of [`super::work`].
const GRAIN: f64 = 100_000.0;
const MOST_TASKS: i64 = 256;
/// A task gets a multiple of this many points when there are enough, so that its vectors are full.
const WHOLE_VECTORS: [i64; 2] = [16, 8];
/// A map with fewer points than this leaves the threads to the maps inside it.
const FEWEST_POINTS: i128 = 4;
/// Each element of a private copy needs this much work in the map to pay for it.
const WORK_FOR_A_COPY: f64 = 24.0;
const MOST_COPIES: i64 = 16;
const MOST_COPIED_ELEMENTS: f64 = (1 << 25) as f64;

/// How a map's points are shared out.
#[derive(Clone, Copy)]
struct Split {
    tasks: Operand,
    chunk: Operand,
    width: Operand,
}

impl<'a, L: Language> Lowering<'a, L> {
    /// Runs the whole map as tasks and gives its totals, unless it cannot be split or is known to be small.
    pub(super) fn split(
        &mut self,
        statement: &Statement<L>,
        map: &'a Map<L>,
        sinks: &[Sink<'a, L>],
    ) -> Option<Carried> {
        let is_wanted = matches!(
            map.parallelism,
            Parallelism::Any | Parallelism::SequentialInner
        );
        let is_narrow = map
            .width()
            .integer()
            .is_some_and(|width| width < FEWEST_POINTS);
        let traces = statement
            .expression
            .blocks()
            .into_iter()
            .any(|block| self.may_trace(block));
        if !self.may_split || !is_wanted || is_narrow || traces {
            return None;
        }
        let shared: Vec<Vec<View>> = sinks
            .iter()
            .map(|sink| self.contended(map, sink))
            .collect::<Option<_>>()?;
        let work = self.work_of(statement);
        if work
            .constant()
            .and_then(|work| work.float())
            .is_some_and(|work| work < 2.0 * GRAIN)
        {
            return None;
        }
        let width = self.scalar(map.width());
        let split = self.choose_split(width, work, &shared.concat());

        // The first task needs no copies.
        let others = self.code.add(split.tasks, -1);
        let copies: Vec<Vec<View>> = shared
            .iter()
            .map(|arrays| self.rows_like(others, &values_of(arrays)))
            .collect();
        let totals = sinks
            .iter()
            .map(|sink| sink.carried_total().map_or(&[][..], |total| &total.neutral));
        let partials: Vec<Vec<View>> = totals
            .map(|neutral| self.rows_like(split.tasks, neutral))
            .collect();
        self.in_parallel(split.tasks, |this, task| {
            let (lent, is_first) = (
                this.bins.clone(),
                this.code.binary(Operator::Equal, task, 0),
            );
            let own: Vec<_> = sinks
                .iter()
                .zip(&copies)
                .map(|(sink, copies)| this.privately(sink, copies, task))
                .collect();
            let (range, start) = (this.range_of(split, task), this.starts(sinks, is_first));
            let totals = this.points(map, &own, range, start);
            partials
                .iter()
                .flatten()
                .zip(totals.concat())
                .for_each(|(array, value)| this.write_row(array, &[task], &value));
            this.bins = lent;
        });
        sinks
            .iter()
            .zip(&copies)
            .filter(|(_, copies)| !copies.is_empty())
            .for_each(|(sink, copies)| self.merge(sink, copies, others));
        Some(
            sinks
                .iter()
                .zip(&partials)
                .map(|(sink, partials)| self.conclude(sink, partials, split))
                .collect(),
        )
    }

    fn in_parallel(&mut self, tasks: Operand, body: impl FnOnce(&mut Self, Operand)) {
        let body = self.nested(Frame::Branch, &[Type::INDEX], |this, task| {
            this.unsplit(|this| body(this, task[0]));
            Vec::new()
        });
        self.code.push(
            &[],
            loops::Expression::Parallel {
                tasks,
                body,
                site: self.code.site,
            },
        );
    }

    fn bins_in<'s>(&'s self, sink: &'s Sink<'a, L>) -> Option<&'s Bins<'a, L>> {
        match sink {
            Sink::Write(bins) => Some(bins),
            Sink::Lend(root) => self.bins.get(root),
            _ => None,
        }
    }

    /// The arrays that each task needs a copy of. `None` if the sink cannot be shared at all.
    fn contended(&self, map: &Map<L>, sink: &Sink<'a, L>) -> Option<Vec<View>> {
        match (sink, self.bins_in(sink)) {
            (Sink::Gather(_, arrays), _) => Some(arrays.clone()),
            (Sink::Scan(total, _), _) => total.is_scalar().then(Vec::new),
            (Sink::Lend(root), _) if self.updates_apart(map, *root) => Some(Vec::new()),
            // Merging applies the operator to bins that the program never updates, so it must be harmless.
            (
                _,
                Some(Bins {
                    target:
                        Target {
                            combine: Some(monoid),
                            ..
                        },
                    arrays,
                    primitives,
                }),
            ) => {
                let is_plain = |own: &Statement<L>| {
                    matches!(
                        own.expression,
                        Expression::Atom(_) | Expression::Scalar(..) | Expression::If { .. }
                    )
                };
                (primitives.is_some() || !monoid.operator.any(&mut |own| !is_plain(own)))
                    .then(|| arrays.clone())
            }
            // Tasks may race to store a scalar, but two values of several parts must not mix.
            (_, Some(bins)) => {
                matches!(&bins.arrays[..], [only] if only.axes.len() == bins.target.rank)
                    .then(Vec::new)
            }
            (_, None) => Some(Vec::new()),
        }
    }

    /// Whether there is a dimension in which every update of an accumulator is at the map's own index.
    fn updates_apart(&self, map: &Map<L>, root: Name) -> bool {
        let rank = self.bins.get(&root).map_or(0, |bins| bins.target.rank);
        (0..rank).any(|dimension| {
            !map.body.any(&mut |statement| match &statement.expression {
                Expression::Accumulate {
                    accumulator, slice, ..
                } => {
                    self.root(*accumulator) == Some(root)
                        && slice[dimension] != Dimension::At(map.index().into())
                }
                _ => false,
            })
        })
    }

    fn choose_split(&mut self, width: Operand, work: Operand, shared: &[View]) -> Split {
        let is_worthwhile = self
            .code
            .binary(Operator::LessEqual, weight(2.0 * GRAIN), work);
        let chosen = self.branch(is_worthwhile, |this, is_worthwhile| {
            if !is_worthwhile {
                return vec![1.into(), width];
            }
            let mut tasks = this.affordable(work, weight(GRAIN), MOST_TASKS);
            if !shared.is_empty() {
                let elements = this.elements_in(shared);
                let price = this.code.multiply(elements, weight(WORK_FOR_A_COPY));
                let by_time = this.affordable(work, price, MOST_COPIES);
                let by_room = this.affordable(weight(MOST_COPIED_ELEMENTS), elements, MOST_COPIES);
                let by_room = this.code.add(by_room, 1);
                tasks = [by_time, by_room].into_iter().fold(tasks, |tasks, most| {
                    this.code.binary(Operator::Min, tasks, most)
                });
            }
            // A power of two divides evenly among the usual numbers of cores.
            let spare = this.code.unary(Operator::LeadingZeros, tasks);
            let spare = this.code.unary(Operator::Convert(ScalarType::I64), spare);
            let tasks = this
                .code
                .binary(Operator::ShiftRightLogical, i64::MIN, spare);
            let chunk =
                WHOLE_VECTORS
                    .into_iter()
                    .fold(this.pieces(width, tasks), |chunk, lanes| {
                        let (padded, is_enough) = (
                            this.code.add(chunk, lanes - 1),
                            this.code.binary(Operator::LessEqual, lanes * lanes, width),
                        );
                        let rounded = this.code.binary(Operator::And, padded, -lanes);
                        this.code.select(is_enough, rounded, chunk)
                    });
            vec![this.pieces(width, chunk), chunk]
        });
        Split {
            tasks: chosen[0],
            chunk: chosen[1],
            width,
        }
    }

    /// How many things of this price a budget buys, from 1 to `most`.
    fn affordable(&mut self, budget: Operand, price: Operand, most: i64) -> Operand {
        let count = self.code.binary(Operator::Divide, budget, price);
        let count = self.code.binary(Operator::Min, count, weight(most as f64));
        let count = self.code.unary(Operator::Convert(ScalarType::I64), count);
        self.code.binary(Operator::Max, count, 1)
    }

    /// How many pieces of this size it takes to cover `whole`, and at least one.
    fn pieces(&mut self, whole: Operand, piece: Operand) -> Operand {
        let fewer = self.code.add(whole, -1);
        let full = self.code.binary(Operator::Quotient, fewer, piece);
        let pieces = self.code.add(full, 1);
        self.code.binary(Operator::Max, pieces, 1)
    }

    fn range_of(&mut self, split: Split, task: Operand) -> [Operand; 2] {
        let start = self.code.multiply(task, split.chunk);
        let end = self.code.add(start, split.chunk);
        [start, self.code.binary(Operator::Min, end, split.width)]
    }

    /// For each value, an array with `count` rows like it.
    fn rows_like(&mut self, count: Operand, models: &[Value]) -> Vec<View> {
        let rows = |model: &Value| {
            let shape = if let Value::Array(view) = model {
                view.shape()
            } else {
                Vec::new()
            };
            let element = self.code.ty(*model.parts(false).first()?).element();
            Some(
                self.code
                    .allocate(element, &[&[count], &shape[..]].concat(), Home::Host),
            )
        };
        models.iter().filter_map(rows).collect()
    }

    /// The sink as one task sees it.
    fn privately(&mut self, sink: &Sink<'a, L>, copies: &[View], task: Operand) -> Sink<'a, L> {
        let bins = self
            .bins_in(sink)
            .cloned()
            .map(|bins| match &bins.target.combine {
                Some(monoid) if !copies.is_empty() => {
                    let total = self.total(monoid);
                    Bins {
                        arrays: self.own_arrays(&total, &bins.arrays, copies, task),
                        ..bins
                    }
                }
                _ => bins,
            });
        match (sink, bins) {
            (Sink::Collect(_) | Sink::Reduce(_) | Sink::Scan(..) | Sink::ScanAfter(..), _) => {
                sink.clone()
            }
            (Sink::Gather(total, arrays), _) => {
                Sink::Gather(total.clone(), self.own_arrays(total, arrays, copies, task))
            }
            (Sink::Write(shared), own) => Sink::Write(own.unwrap_or_else(|| shared.clone())),
            (Sink::Lend(root), own) => {
                self.bins.extend(own.map(|own| (*root, own)));
                Sink::Lend(*root)
            }
        }
    }

    /// The arrays themselves for the first task, and for any other its copies, filled with the identity.
    fn own_arrays(
        &mut self,
        total: &Total<'a, L>,
        arrays: &[View],
        copies: &[View],
        task: Operand,
    ) -> Vec<View> {
        let (is_first, position) = (
            self.code.binary(Operator::Equal, task, 0),
            self.code.add(task, -1),
        );
        let parts = self.branch(is_first, |this, is_first| {
            if is_first {
                return arrays.iter().flat_map(View::parts).collect();
            }
            let rows: Vec<View> = copies
                .iter()
                .map(|copies| this.code.row(copies, &[position]))
                .collect();
            rows.iter()
                .zip(this.identities(total))
                .for_each(|(row, identity)| this.write(row, &identity));
            rows.iter().flat_map(View::parts).collect()
        });
        self.reassemble(&values_of(arrays), &mut &parts[..])
            .iter()
            .map(|value| self.as_array(value))
            .collect()
    }

    fn merge(&mut self, sink: &Sink<'a, L>, copies: &[View], count: Operand) {
        let bins = self.bins_in(sink).cloned();
        self.count([0.into(), count], Vec::new(), None, |this, position, _| {
            let rows: Vec<Value> = copies
                .iter()
                .map(|copies| this.read_row(copies, &[position]))
                .collect();
            match (sink, bins) {
                (Sink::Gather(total, arrays), _) => this.gather(total, arrays, &rows),
                (
                    _,
                    Some(Bins {
                        arrays,
                        primitives: Some(operators),
                        ..
                    }),
                ) => arrays
                    .iter()
                    .zip(&rows)
                    .zip(operators)
                    .for_each(|((array, row), operator)| this.store(array, row, Some(operator))),
                (_, Some(bins)) => {
                    let whole = |axis: &loops::Axis| Cut::Range {
                        start: 0.into(),
                        count: axis.extent,
                        step: 1.into(),
                    };
                    let cuts: Vec<Cut> = bins.arrays[0].axes[..bins.target.rank]
                        .iter()
                        .map(whole)
                        .collect();
                    this.update_slice(&bins, &[], &cuts, &rows);
                }
                (_, None) => {}
            }
            Vec::new()
        });
    }

    /// Combines the tasks' totals. A scan's are then added to the points that follow them.
    fn conclude(&mut self, sink: &Sink<'a, L>, partials: &[View], split: Split) -> Vec<Value> {
        let Some(total) = sink.carried_total() else {
            return Vec::new();
        };
        let at = |this: &mut Self, arrays: &[View], index: Operand| {
            arrays
                .iter()
                .map(|array| this.read_row(array, &[index]))
                .collect::<Vec<_>>()
        };
        let first = at(self, partials, 0.into());
        let last = self.count(
            [1.into(), split.tasks],
            parts(&first),
            None,
            |this, task, mut carried| {
                let (before, own) = (
                    this.reassemble(&first, &mut carried),
                    at(this, partials, task),
                );
                let after = this.combine(total, &before, &own);
                if let Sink::Scan(..) = sink {
                    partials
                        .iter()
                        .zip(&after)
                        .for_each(|(array, value)| this.write_row(array, &[task], value));
                }
                parts(&after)
            },
        );
        if let Sink::Scan(_, arrays) = sink {
            let others = self.code.add(split.tasks, -1);
            self.in_parallel(others, |this, previous| {
                let (before, task) = (at(this, partials, previous), this.code.add(previous, 1));
                let range = this.range_of(split, task);
                // A sweep may repeat an iteration that it has begun, unless that combines values in place.
                this.count(
                    range,
                    Vec::new(),
                    total.primitives.as_ref().map(|_| loops::Block::default()),
                    |this, index, _| {
                        if total.primitives.is_some() {
                            let elements: Vec<View> = arrays
                                .iter()
                                .map(|array| this.code.row(array, &[index]))
                                .collect();
                            this.gather(total, &elements, &before);
                            return Vec::new();
                        }
                        let own = at(this, arrays, index);
                        let after = this.combine(total, &before, &own);
                        arrays
                            .iter()
                            .zip(&after)
                            .for_each(|(array, value)| this.write_row(array, &[index], value));
                        Vec::new()
                    },
                );
            });
        }
        self.reassemble(&first, &mut &last[..])
    }
}

fn values_of(arrays: &[View]) -> Vec<Value> {
    arrays.iter().cloned().map(Value::Array).collect()
}
