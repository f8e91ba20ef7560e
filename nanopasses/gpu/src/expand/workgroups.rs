//! A workgroup for each segment of a reduction or scan.
//!
//! Each thread first combines its own share of the segment. The threads' totals then meet in workgroup
//! memory: in a tree for a reduction, and by doubling strides for a scan, after which each thread adds
//! what came before it to the prefixes that it stored.

use super::{
    state::Carried,
    thread::Thread,
    view::{Source, View, unflatten},
};
use crate::{
    imperative::{self, Space, Step, Subgroup, Value},
    job::{Grid, Job, Needs},
    operators::primitives,
    tuning::SUM_BLOCK,
};
use arrc_ir::*;

/// The indices of a segment that one thread takes.
#[derive(Clone, Copy)]
struct Share {
    /// The start and the end, as `u32`s.
    range: [Value; 2],
    stride: u32,
}

impl Thread<'_> {
    pub fn workgroups(mut self, names: &[Name], map: &Map<Tiled>) -> Result<Job<Needs>, PassError> {
        let threads = self.cooperating_threads(
            &map.outputs
                .iter()
                .filter_map(Output::monoid)
                .collect::<Vec<_>>(),
        );
        self.code.kernel.threads = threads;
        self.code.kernel.summary = format!("a workgroup of {threads} for each segment");

        let (groups, points) = (
            self.width_of(&map.space[..map.space.len() - 1]),
            self.width_of(&map.space),
        );
        let arrays = self.outputs(names);
        let sizes: Vec<Value> = map
            .space
            .iter()
            .map(|size| self.import_size(*size))
            .collect();
        let group = self.code.define(ScalarType::U32, imperative::Source::Group);
        let segment = unflatten(&mut self.code, group, &sizes[..sizes.len() - 1]);
        let arrays = self.rows(&arrays, &segment);
        self.bind_indices(map.indices(), &segment);
        self.segment(map, &arrays, sizes[sizes.len() - 1]);
        self.finish(points, Grid::Groups(groups))
    }

    /// The most threads whose totals for these monoids fit in workgroup memory.
    pub fn cooperating_threads(&self, monoids: &[&Monoid<Tiled>]) -> u32 {
        let bytes: usize = monoids
            .iter()
            .flat_map(|monoid| &monoid.neutral)
            .map(|neutral| self.names.element_of(*neutral).bytes().max(4))
            .sum();
        let affordable = self.tuning.hardware.workgroup_bytes / bytes.max(1) as u32;
        self.tuning.workgroup.min(1 << affordable.max(1).ilog2())
    }

    /// The workgroup runs the map's last dimension, and leaves each of its results in one of the arrays.
    pub fn segment(&mut self, map: &Map<Tiled>, arrays: &[Option<View>], width: Value) {
        let lane = self.lane();
        let share = self.share(map, lane, width);
        let mut streamed = arrays.to_vec();
        let mut totals = Vec::new();
        for (output, _, given) in map.shares() {
            totals.push(
                output
                    .monoid()
                    .map_or(Vec::new(), |monoid| self.carry_neutral(monoid)),
            );
            if let Output::Reduce(_) = output {
                streamed[given].fill(None);
            }
        }
        let monoids = map
            .outputs
            .iter()
            .zip(&totals)
            .filter_map(|(output, total)| Some((output.monoid()?, total)));
        let sums: Vec<_> = monoids
            .flat_map(|(monoid, total)| self.sums(monoid, total, map.width()))
            .collect();
        let iterate = |thread: &mut Self, index: Value| {
            thread.bind_indices(&[map.index()], &[index]);
            let rows = thread.rows(&streamed, &[index]);
            let results = thread.collect(map, &rows);
            for ((output, taken, given), total) in map.shares().zip(&totals) {
                if let Some(monoid) = output.monoid() {
                    thread.fold(monoid, total, &results[taken]);
                    thread.store_prefixes(&sums, total, &rows[given]);
                }
            }
        };
        self.in_blocks(
            &sums,
            share.range,
            SUM_BLOCK * share.stride,
            |thread, range| thread.over_share(Share { range, ..share }, iterate),
        );
        for ((output, _, given), total) in map.shares().zip(&totals) {
            match output {
                Output::Reduce(monoid) => {
                    match self.subgroup_operators(monoid) {
                        Some(operators) => self.meet_by_subgroups(&operators, total, lane),
                        None => drop(self.meet(monoid, total, lane, false)),
                    }
                    let last = self.code.binary(
                        Operator::Equal,
                        lane,
                        self.code.kernel.threads as i32 - 1,
                    );
                    self.when(last, |thread| thread.store_current(total, &arrays[given]));
                }
                Output::Scan(monoid) => {
                    let shared = self.meet(monoid, total, lane, true);
                    let follows = self.code.binary(Operator::Less, 0, lane);
                    let prefixes: Vec<View> = arrays[given].iter().flatten().cloned().collect();
                    self.when(follows, |thread| {
                        thread.prepend(monoid, &shared, lane, &prefixes, share)
                    });
                }
                _ => {}
            }
        }
    }

    /// The number of this thread in its workgroup, as an `i32`.
    pub fn lane(&mut self) -> Value {
        let lane = self.code.define(ScalarType::U32, imperative::Source::Lane);
        let lane = self
            .code
            .natural(lane, i64::from(self.code.kernel.threads) - 1);
        self.code.convert(ScalarType::I32, lane)
    }

    /// Where order does not matter the shares interleave, so that neighbouring threads read neighbouring elements.
    fn share(&mut self, map: &Map<Tiled>, lane: Value, width: Value) -> Share {
        let threads = self.code.kernel.threads;
        let [lane, width] = [lane, width].map(|value| self.code.convert(ScalarType::U32, value));
        if map.outputs.iter().all(|output| {
            !matches!(
                output,
                Output::Scan(_)
                    | Output::Reduce(Monoid {
                        commutative: false,
                        ..
                    })
            )
        }) {
            return Share {
                range: [lane, width],
                stride: threads,
            };
        }
        let padded = self.code.binary(Operator::Add, width, threads - 1);
        let length = self.code.binary(Operator::Quotient, padded, threads);
        let start = self.code.binary(Operator::Multiply, lane, length);
        let end = self.code.binary(Operator::Add, start, length);
        Share {
            range: [start, self.code.binary(Operator::Min, end, width)],
            stride: 1,
        }
    }

    fn over_share(
        &mut self,
        Share {
            range: [start, end],
            stride,
        }: Share,
        body: impl FnOnce(&mut Self, Value),
    ) {
        self.for_range(start, end, stride.into(), |thread, index| {
            let index = thread.code.convert(ScalarType::I32, index);
            thread.code.below(index, end);
            body(thread, index);
        });
    }

    /// Combines the threads' totals, in order. Afterwards the last thread holds the total of all; for a
    /// scan, every thread holds its inclusive prefix, and so does the workgroup memory that this gives.
    fn meet(
        &mut self,
        monoid: &Monoid<Tiled>,
        totals: &[Carried],
        lane: Value,
        scan: bool,
    ) -> Vec<View> {
        let threads = self.code.kernel.threads;
        let shared: Vec<View> = monoid
            .neutral
            .iter()
            .map(|neutral| self.workgroup_array(self.names.element_of(*neutral), threads))
            .collect();
        let own: Vec<Option<View>> = self
            .all_at(&shared, &[lane])
            .into_iter()
            .map(Some)
            .collect();
        self.store_current(totals, &own);
        self.code.push(Step::Barrier);
        self.for_range(
            0.into(),
            (threads.ilog2() as i32).into(),
            1.into(),
            |thread, level| {
                let distance = thread.code.binary(Operator::ShiftLeft, 1, level);
                let active = if scan {
                    thread.code.binary(Operator::LessEqual, distance, lane)
                } else {
                    let mask = thread.code.advance(-1, distance, 2);
                    let place = thread.code.binary(Operator::And, lane, mask);
                    thread.code.binary(Operator::Equal, place, mask)
                };
                thread.when(active, |thread| {
                    let partner = thread.code.binary(Operator::Subtract, lane, distance);
                    let mut operands = thread.settled_at(&shared, partner);
                    operands.extend(thread.all_current(totals));
                    let combined = thread.call(&monoid.operator, operands);
                    thread.assign(totals, &combined);
                });
                // In a scan, a place that this level writes is also one that it reads.
                if scan {
                    thread.code.push(Step::Barrier);
                }
                thread.when(active, |thread| thread.store_current(totals, &own));
                thread.code.push(Step::Barrier);
            },
        );
        shared
    }

    /// For each of the monoid's values, the subgroup operation that combines it, if all have one.
    fn subgroup_operators(&self, monoid: &Monoid<Tiled>) -> Option<Vec<Operator>> {
        use Operator::*;
        let exists = |(operator, neutral): (&Operator, &Atom)| match self.names.element_of(*neutral)
        {
            ScalarType::I32 | ScalarType::U32 => {
                matches!(operator, Add | Min | Max | And | Or | Xor)
            }
            // A driver's minimum and maximum may mishandle a NaN.
            ScalarType::F32 => *operator == Add,
            _ => false,
        };
        primitives(&monoid.operator).filter(|operators| {
            self.tuning.hardware.subgroups && operators.iter().zip(&monoid.neutral).all(exists)
        })
    }

    /// As [`Self::meet`] for a reduction, with two barriers instead of one for each level of a tree.
    fn meet_by_subgroups(&mut self, operators: &[Operator], totals: &[Carried], lane: Value) {
        let threads = self.code.kernel.threads;
        let [count, number, place] =
            [Subgroup::Count, Subgroup::Number, Subgroup::Lane].map(|part| {
                let value = self
                    .code
                    .define(ScalarType::U32, imperative::Source::Subgroup(part));
                self.code.convert(ScalarType::I32, value)
            });
        self.code.push(Step::Barrier);
        let (leads, mut shared) = (self.code.binary(Operator::Equal, place, 0), Vec::new());
        for (operator, own) in operators.iter().zip(self.all_current(totals)) {
            let own_value = own.read(&mut self.code);
            // DXC has the bitwise operations only for unsigned integers.
            let is_bitwise = matches!(operator, Operator::And | Operator::Or | Operator::Xor);
            let ty = if is_bitwise {
                ScalarType::U32
            } else {
                own.element
            };
            let own_value = self.code.convert(ty, own_value);
            let total = self
                .code
                .define(ty, imperative::Source::Total(*operator, own_value));
            let total = self.code.convert(own.element, total);
            let array = self.workgroup_array(own.element, threads);
            let slot = array.at(&mut self.code, &[number]);
            self.when(leads, |thread| thread.write(&slot, total));
            shared.push(array);
        }
        self.code.push(Step::Barrier);
        let last = self.code.binary(Operator::Equal, lane, threads as i32 - 1);
        self.when(last, |thread| {
            let first = thread.settled_at(&shared, 0.into());
            thread.assign(totals, &first);
            thread.for_range(1.into(), count, 1.into(), |thread, number| {
                let operands = thread
                    .all_current(totals)
                    .into_iter()
                    .zip(thread.settled_at(&shared, number));
                let combine = |(operator, (left, right)): (&Operator, (View, View))| {
                    let values = [&left, &right].map(|operand| operand.read(&mut thread.code));
                    View::scalar(left.element, thread.code.apply(*operator, &values))
                };
                let combined: Vec<View> = operators.iter().zip(operands).map(combine).collect();
                thread.assign(totals, &combined);
            });
        });
    }

    /// Combines what the threads before this one scanned into each prefix of its share.
    fn prepend(
        &mut self,
        monoid: &Monoid<Tiled>,
        shared: &[View],
        lane: Value,
        prefixes: &[View],
        share: Share,
    ) {
        let previous = self.code.binary(Operator::Subtract, lane, 1);
        let before = self.settled_at(shared, previous);
        self.over_share(share, |thread, index| {
            let own = thread.settled_at(prefixes, index);
            let combined = thread.call(&monoid.operator, before.into_iter().chain(own));
            thread
                .all_at(prefixes, &[index])
                .iter()
                .zip(combined)
                .for_each(|(place, value)| thread.copy(place, &value));
        });
    }

    pub fn settled_at(&mut self, arrays: &[View], index: Value) -> Vec<View> {
        arrays
            .iter()
            .map(|array| array.at(&mut self.code, &[index]).settled(&mut self.code))
            .collect()
    }

    pub fn workgroup_array(&mut self, element: ScalarType, length: u32) -> View {
        let memory = self.code.memory(element, Space::Workgroup { length });
        View::row_major(
            &mut self.code,
            element,
            Source::Memory(memory),
            0.into(),
            &[(length as i32).into()],
            1.into(),
        )
    }
}
