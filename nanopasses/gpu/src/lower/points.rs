//! The plain kernel, whose threads share out the points of a space.
//!
//! On a GPU each point has a thread. A software adapter spends longer starting a thread than on a small
//! body, so there a few threads loop, and each workgroup takes one unbroken run of points. Threads with
//! arrays or bins of their own are few everywhere, and loop too.

use super::{dispatch::Grid, host::size, thread::Thread, view::unflatten};
use crate::{
    imperative::{Cell, Source, Step, Value},
    rewrite::has_loops,
};
use arrc_ir::*;
use arrc_plan::Operand;

impl Thread<'_, '_> {
    pub fn points(mut self, names: &[Name], map: &Map<Tiled>) {
        let tuning = self.host.tuning;
        self.code.kernel.threads =
            if has_loops(&map.body) || tuning.takes_runs() { tuning.looping_workgroup } else { tuning.workgroup };
        self.code.kernel.summary =
            if tuning.takes_runs() { "a run of points for each workgroup" } else { "a thread for each point" }.into();
        let arrays = self.outputs(names);
        self.open_bins(map);
        self.each_point(&map.space, |thread, _, indices| {
            thread.bind_indices(map.indices(), indices);
            let rows = thread.rows(&arrays, indices);
            thread.collect(map, &rows);
        });
    }

    /// Launches a kernel that runs `body` at each point, which it gets as a row-major `u32` and as indices.
    pub fn each_point(mut self, space: &[Atom], body: impl FnOnce(&mut Self, Value, &[Value])) {
        let operands = self.host.operands(space);
        let points = self.host.checked_volume(&operands);
        let sizes: Vec<Value> = space.iter().map(|size| self.import_size(*size)).collect();
        let [end, threads] = [points, Operand::Register(self.dispatch.threads)].map(|count| self.pass_count(count));
        let (point, number, takes_runs) =
            (self.code.variable(ScalarType::U32), self.thread_number(), self.host.tuning.takes_runs());
        let stride =
            if takes_runs { self.code.binary(Operator::Min, threads, self.code.kernel.threads) } else { threads };
        let divides = sizes.iter().rev().skip(1).any(|outer| outer.integer() != Some(1));
        // The last index starts past its end, so that the first point works them all out.
        let cells: Vec<Cell> =
            sizes.iter().filter(|_| takes_runs && divides).map(|_| self.code.cell_with(i32::MAX.into())).collect();
        let mut steps = self.nested(|thread| {
            let indices = if cells.is_empty() {
                unflatten(&mut thread.code, point.into(), &sizes)
            } else {
                thread.next_indices(point.into(), &sizes, &cells, stride)
            };
            thread.free_to([0.into(); 2]);
            body(thread, point.into(), &indices);
        });
        if takes_runs {
            let [start, end] = self.run(end, threads, stride);
            steps = vec![Step::For { counter: point, start, end, stride, body: steps }];
        } else if self.arenas.in_use() || !self.dispatch.binned.is_empty() {
            steps = vec![Step::For { counter: point, start: number, end, stride, body: steps }];
        } else {
            steps.insert(0, Step::Define(point, Source::Apply(Operator::Convert(ScalarType::U32), vec![number])));
        }
        let runs = self.code.binary(Operator::Less, number, threads);
        self.code.branch(runs, steps, Vec::new());
        self.close_bins();
        self.dispatch(points, Grid::Threads);
    }

    /// Host code that settles the number of threads, given how many there is work and room for.
    pub fn settle_threads(&mut self, mut threads: Operand) -> Operand {
        if self.host.tuning.takes_runs() {
            // A run is shared by a whole workgroup, unless there are too few threads for one.
            let workgroup = size(self.code.kernel.threads.into());
            let most = self.host.binary(Operator::Min, threads, size(self.host.tuning.resident_threads));
            let spare = self.host.binary(Operator::Remainder, most, workgroup);
            let whole = self.host.binary(Operator::Subtract, most, spare);
            let few = self.host.binary(Operator::Min, most, workgroup);
            threads = self.host.binary(Operator::Max, whole, few);
        } else if !self.dispatch.binned.is_empty() {
            threads = self.host.binary(Operator::Min, threads, size(self.host.tuning.resident_threads));
        }
        self.host.set(self.dispatch.threads, threads);
        threads
    }

    /// Where this thread starts in its workgroup's run, and where the run ends.
    fn run(&mut self, points: Value, threads: Value, stride: Value) -> [Value; 2] {
        let (group, lane) =
            (self.code.define(ScalarType::U32, Source::Group), self.code.define(ScalarType::U32, Source::Lane));
        let last = self.code.binary(Operator::Subtract, points, 1u32);
        let turns = self.code.binary(Operator::Quotient, last, threads);
        let length = self.code.advance(stride, turns, stride);
        let first = self.code.binary(Operator::Multiply, group, length);
        let end = self.code.binary(Operator::Add, first, length);
        [self.code.binary(Operator::Add, first, lane), self.code.binary(Operator::Min, end, points)]
    }

    /// The indices of a point that is `stride` after the thread's last. Dividing is left for the end of a row.
    fn next_indices(&mut self, point: Value, sizes: &[Value], cells: &[Cell], stride: Value) -> Vec<Value> {
        let last = sizes.len() - 1;
        let unsigned = |thread: &mut Self, value| thread.code.convert(ScalarType::U32, value);
        let index = self.code.get(cells[last]);
        let (index, size) = (unsigned(self, index), unsigned(self, sizes[last]));
        let past = self.code.binary(Operator::LessEqual, size, index);
        self.when(past, |thread| {
            let indices = unflatten(&mut thread.code, point, sizes);
            cells.iter().zip(indices).for_each(|(cell, index)| thread.code.set(*cell, index));
        });
        let current = |(cell, size): (&Cell, &Value)| {
            let index = self.code.get(*cell);
            self.code.below(index, *size)
        };
        let indices: Vec<Value> = cells.iter().zip(sizes).map(current).collect();
        let stride = self.code.convert(ScalarType::I32, stride);
        let next = self.code.binary(Operator::Add, indices[last], stride);
        self.code.set(cells[last], next);
        indices
    }
}
