//! Updates that no atomic covers: an `f64`, a tuple, an operator on whole arrays. WebGPU has no locks.
//!
//! A thread writes its update to a free node of a log, and links that into its bin's list with one atomic
//! swap. A second kernel, with a thread for each bin, then walks the lists. Nodes are numbered from 1, so
//! that 0 ends a list.

use super::{accumulate::Sink, host::size, thread::Thread, view::View};
use crate::imperative::{Source, Value};
use arrc_ir::*;
use arrc_plan::{Instruction, Operand, Register};

#[derive(Clone)]
pub struct Log<'a> {
    target: &'a Target<Tiled>,
    demand: usize,
    /// The newest node of each bin, the next node of each node, then the nodes' values for each array.
    registers: Vec<Register>,
    views: Vec<View>,
}

impl<'a> Thread<'_, 'a> {
    pub fn new_log(&mut self, target: &'a Target<Tiled>) -> usize {
        let registers: Vec<Register> = (0..2 + target.arrays.len()).map(|_| self.host.temporary()).collect();
        let log = Log { target, demand: self.new_demand(), views: self.pass_log(target, &registers), registers };
        self.dispatch.logs.push(log);
        self.dispatch.logs.len() - 1
    }

    fn pass_log(&mut self, target: &Target<Tiled>, registers: &[Register]) -> Vec<View> {
        let mut views: Vec<View> =
            registers[..2].iter().map(|list| self.pass_array(*list, ScalarType::U32, &[0.into()], true)).collect();
        for (array, register) in target.arrays.iter().zip(&registers[2..]) {
            let ty = self.names.ty(*array).peel(target.rank).within(&[0.into()]);
            let sizes: Vec<Value> = ty.shape().iter().map(|size| self.import_size(*size)).collect();
            views.push(self.pass_array(*register, ty.element(), &sizes, true));
        }
        views
    }

    pub fn append(&mut self, log: usize, place: &[Value], values: &[View]) {
        let Log { target, demand, views, .. } = self.dispatch.logs[log].clone();
        let (memory, position) = self.demand_place(demand);
        let taken = self.code.define(
            ScalarType::U32,
            Source::Fetch { operator: Some(Operator::Add), memory, position, value: 1u32.into() },
        );
        let capacity = self.code.convert(ScalarType::U32, self.dispatch.demands[demand].capacity.1);
        let fits = self.code.binary(Operator::Less, taken, capacity);
        self.when(fits, |thread| {
            let mut bin = 0.into();
            for (index, size) in place.iter().zip(thread.names.shape(target.arrays[0])) {
                let size = thread.import_size(*size);
                bin = thread.code.advance(*index, bin, size);
            }
            let (head, slot) = (views[0].at(&mut thread.code, &[bin]), thread.code.convert(ScalarType::I32, taken));
            let ((memory, position), value) = (thread.place(&head), thread.code.binary(Operator::Add, taken, 1u32));
            let next = thread.code.define(ScalarType::U32, Source::Fetch { operator: None, memory, position, value });
            let node = thread.all_at(&views[1..], &[slot]);
            thread.write(&node[0], next);
            node[1..].iter().zip(values).for_each(|(field, value)| thread.copy(field, value));
        });
    }

    /// Host code that guesses at one update for each point.
    pub fn guess_logs(&mut self, points: Operand) {
        for log in self.dispatch.logs.clone() {
            let guess = self.host.binary(Operator::Min, points, size(1 << 20));
            self.host.set(self.dispatch.demands[log.demand].capacity.0, guess);
        }
    }

    /// Host code that allocates empty logs.
    pub fn allocate_logs(&mut self) -> Vec<Register> {
        for Log { target, demand, registers, .. } in self.dispatch.logs.clone() {
            let nodes = Operand::Register(self.dispatch.demands[demand].capacity.0);
            let bins = self.host.operands(&self.names.shape(target.arrays[0])[..target.rank]);
            let bins = self.host.volume(&bins);
            self.host.zeros(registers[0], bins);
            self.host.push(Instruction::Allocate { to: registers[1], element: ScalarType::U32, shape: vec![nodes] });
            for (array, to) in target.arrays.iter().zip(&registers[2..]) {
                let ty = self.names.ty(*array).peel(target.rank);
                let shape = [vec![nodes], self.host.operands(ty.shape())].concat();
                self.host.push(Instruction::Allocate { to: *to, element: ty.element(), shape });
            }
        }
        self.dispatch.logs.iter().flat_map(|log| log.registers.clone()).collect()
    }

    /// The kernel that combines a log into its arrays.
    pub fn apply_log(mut self, log: &Log<'a>) {
        self.code.kernel.summary = "a thread for each bin, applying logged updates".into();
        self.code.kernel.threads = self.host.tuning.looping_workgroup;
        // The operator belongs to a statement around the launch.
        self.span = arrc_analyses::Point(0)..arrc_analyses::Point(u32::MAX);
        self.dispatch.combined.extend(&log.target.arrays);
        let (views, sink) = (self.pass_log(log.target, &log.registers), Sink::private(&mut self, log.target));
        let bins = &self.names.shape(log.target.arrays[0])[..log.target.rank];
        self.each_point(bins, |thread, bin, place| {
            let bin = thread.code.convert(ScalarType::I32, bin);
            let head = views[0].at(&mut thread.code, &[bin]).read(&mut thread.code);
            let (cursor, mark) = (thread.code.cell_with(head), thread.stack_mark());
            let more = |thread: &mut Self| {
                let node = thread.code.get(cursor);
                thread.code.binary(Operator::NotEqual, node, 0u32)
            };
            thread.repeat_while(more, |thread| {
                let node = thread.code.get(cursor);
                let slot = thread.code.binary(Operator::Subtract, node, 1u32);
                let slot = thread.code.convert(ScalarType::I32, slot);
                let node = thread.all_at(&views[1..], &[slot]);
                thread.combine(&sink, &sink.arrays, place, &node[1..]);
                let next = node[0].read(&mut thread.code);
                thread.code.set(cursor, next);
                thread.free_to(mark);
            });
        });
    }
}
