//! The plain kernel, whose threads share out the points of a space.
//!
//! On a GPU each point has a thread. A software adapter spends longer starting a thread than on a small
//! body, so there a few threads loop, and each workgroup takes one unbroken run of points. Threads with
//! arrays or bins of their own are few everywhere, and loop too.

use super::{thread::Thread, view::unflatten};
use crate::{
    imperative::{Cell, Source, Step, Value, Writer},
    job::{Decision, Grid, Job, Needs},
    rewrite::has_loops,
};
use arrc_ir::*;

impl Thread<'_> {
    pub fn points(mut self, names: &[Name], map: &Map<Tiled>) -> Result<Job<Needs>, PassError> {
        let tuning = self.tuning;
        self.code.kernel.threads = if has_loops(&map.body) || tuning.takes_runs() {
            tuning.looping_workgroup
        } else {
            tuning.workgroup
        };
        self.code.kernel.summary = if tuning.takes_runs() {
            "a run of points for each workgroup"
        } else {
            "a thread for each point"
        }
        .into();
        let arrays = self.outputs(names);
        self.open_bins(map);
        self.works_alone = self.binned.is_empty();
        self.each_point(&map.space, |thread, _, indices| {
            thread.bind_indices(map.indices(), indices);
            let rows = thread.rows(&arrays, indices);
            thread.collect(map, &rows);
        })
    }

    /// Launches a kernel that runs `body` at each point, which it gets as a row-major `u32` and as indices.
    pub fn each_point(
        mut self,
        space: &[Atom],
        body: impl FnOnce(&mut Self, Value, &[Value]),
    ) -> Result<Job<Needs>, PassError> {
        let points = self.width_of(space);
        let sizes: Vec<Value> = space.iter().map(|size| self.import_size(*size)).collect();
        let [end, threads] = [points, Decision::Threads.into()].map(|count| self.pass_count(count));
        let (point, number, takes_runs) = (
            self.code.variable(ScalarType::U32),
            self.thread_number(),
            self.tuning.takes_runs(),
        );
        let stride = self.code.variable(ScalarType::U32);
        let start = takes_runs.then(|| {
            self.code.enter();
            let run = self.run(end, threads, stride.into());
            let odometer = Odometer::new(&mut self.code, run[0], stride.into(), &sizes);
            (run, odometer, self.code.leave())
        });
        let mut steps = self.nested(|thread| {
            let indices = match &start {
                Some((_, Some(odometer), _)) => odometer.advance(&mut thread.code),
                _ => unflatten(&mut thread.code, point.into(), &sizes),
            };
            thread.free_to([0.into(); 2]);
            thread.point = Some(point.into());
            body(thread, point.into(), &indices);
        });
        if let Some(([start, end], _, before)) = start {
            // An arena may have room for fewer threads than a workgroup has.
            let workgroup = self.code.kernel.threads.into();
            let lanes = if self.arenas.in_use() {
                threads
            } else {
                workgroup
            };
            let first = Step::Define(stride, Source::Apply(Operator::Min, vec![lanes, workgroup]));
            let run = Step::For {
                counter: point,
                start,
                end,
                stride: stride.into(),
                body: steps,
            };
            steps = [first].into_iter().chain(before).chain([run]).collect();
        } else if self.arenas.in_use() || !self.binned.is_empty() {
            steps = vec![Step::For {
                counter: point,
                start: number,
                end,
                stride: threads,
                body: steps,
            }];
        } else {
            steps.insert(
                0,
                Step::Define(
                    point,
                    Source::Apply(Operator::Convert(ScalarType::U32), vec![number]),
                ),
            );
        }
        let runs = self.code.binary(Operator::Less, number, threads);
        self.code.branch(runs, steps, Vec::new());
        self.close_bins();
        let grid = if self.binned.is_empty() {
            Grid::Threads
        } else {
            Grid::FewThreads
        };
        self.finish(points, grid)
    }

    /// Where this thread starts in its workgroup's run, and where the run ends. The adapter gives each core a block
    /// of workgroups, so the longer runs are spread evenly among the shorter.
    fn run(&mut self, points: Value, threads: Value, stride: Value) -> [Value; 2] {
        use Operator::*;
        let code = &mut self.code;
        let (group, lane) = (
            code.define(ScalarType::U32, Source::Group),
            code.define(ScalarType::U32, Source::Lane),
        );
        let [turns, groups] = [points, threads].map(|count| {
            let last = code.binary(Subtract, count, 1u32);
            let whole = code.binary(Quotient, last, stride);
            code.binary(Add, whole, 1u32)
        });
        let (each, spare) = (
            code.binary(Quotient, turns, groups),
            code.binary(Remainder, turns, groups),
        );
        let [first, end] = [group, code.binary(Add, group, 1u32)].map(|group| {
            let claimed = code.binary(Multiply, group, spare);
            let extra = code.binary(Quotient, claimed, groups);
            let before = code.advance(extra, group, each);
            code.binary(Multiply, before, stride)
        });
        [code.binary(Add, first, lane), code.binary(Min, end, points)]
    }
}

/// The indices of a point that moves by a fixed stride, kept without dividing.
struct Odometer {
    /// For each dimension: its index, its share of the stride, and its size.
    wheels: Vec<(Cell, Value, Value)>,
}

impl Odometer {
    /// A space with only one dimension to speak of needs none.
    fn new(code: &mut Writer, start: Value, stride: Value, sizes: &[Value]) -> Option<Self> {
        sizes
            .iter()
            .rev()
            .skip(1)
            .any(|outer| outer.integer() != Some(1))
            .then(|| {
                let (indices, shares) = (
                    unflatten(code, start, sizes),
                    unflatten(code, stride, sizes),
                );
                // A thread may start past the end, and a stride may be longer than the space.
                code.kernel
                    .natural
                    .retain(|(variable, _)| ![indices[0], shares[0]].contains(&(*variable).into()));
                let wheels = indices
                    .into_iter()
                    .zip(shares)
                    .zip(sizes)
                    .map(|((index, share), size)| (code.cell_with(index), share, *size));
                Self {
                    wheels: wheels.collect(),
                }
            })
    }

    /// Gives the indices, and moves on.
    fn advance(&self, code: &mut Writer) -> Vec<Value> {
        let (mut indices, mut carry) = (Vec::new(), Value::from(0));
        for (position, (cell, share, size)) in self.wheels.iter().copied().enumerate().rev() {
            let index = code.get(cell);
            indices.insert(0, code.below(index, size));
            let step = code.binary(Operator::Add, share, carry);
            let mut next = code.binary(Operator::Add, index, step);
            if position > 0 {
                let beyond = code.binary(Operator::Subtract, next, size);
                let wraps = code.binary(Operator::LessEqual, 0, beyond);
                (next, carry) = (code.select(wraps, beyond, next), code.select(wraps, 1, 0));
            }
            code.set(cell, next);
        }
        indices
    }
}
