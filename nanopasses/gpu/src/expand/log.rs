//! Updates that no atomic covers: an `f64`, a tuple, an operator on whole arrays. WebGPU has no locks.
//!
//! A thread writes its update to a free node of a log, and links that into its bin's list with one atomic
//! swap. A second kernel, with a thread for each bin, then walks the lists. Nodes are numbered from 1, so
//! that 0 ends a list.

use super::{state::Log, thread::Thread, view::View};
use crate::imperative::{Source, Value};
use crate::job::{Job, LogNeeds, Needs, Quantity, Scratch};
use arrc_ir::*;

impl<'a> Thread<'a> {
    pub fn new_log(&mut self, opener: &'a Statement<Tiled>, target: &'a Target<Tiled>) -> usize {
        let (number, bins) = (
            self.logs.len(),
            self.call.formulas.volume(self.bounds(target)),
        );
        let needs = LogNeeds {
            bins,
            fields: self.fields(target),
            demand: self.new_demand(),
        };
        let log = Log {
            opener,
            target,
            views: self.pass_log(number, target),
        };
        self.needs.logs.push(needs);
        self.logs.push(log);
        number
    }

    fn fields(&self, target: &Target<Tiled>) -> Vec<Type> {
        target
            .arrays
            .iter()
            .map(|array| self.names.ty(*array).peel(target.rank))
            .collect()
    }

    fn pass_log(&mut self, log: usize, target: &Target<Tiled>) -> Vec<View> {
        let lists = [Scratch::LogHeads(log), Scratch::LogLinks(log)];
        let mut views = lists
            .map(|list| self.pass_scratch(list, ScalarType::U32, &[]))
            .to_vec();
        for (field, ty) in self.fields(target).into_iter().enumerate() {
            views.push(self.pass_scratch(Scratch::LogField(log, field), ty.element(), ty.shape()));
        }
        views
    }

    pub fn append(&mut self, log: usize, place: &[Value], values: &[View]) {
        let (Log { target, views, .. }, demand) =
            (self.logs[log].clone(), self.needs.logs[log].demand);
        let (memory, position) = self.demand_place(demand);
        let taken = self.code.define(
            ScalarType::U32,
            Source::Fetch {
                operator: Some(Operator::Add),
                memory,
                position,
                value: 1u32.into(),
            },
        );
        let capacity = self.pass_count(Quantity::Capacity(demand));
        let fits = self.code.binary(Operator::Less, taken, capacity);
        self.when(fits, |thread| {
            let bin = thread.flat_position(thread.bounds(target), place);
            let (head, slot) = (
                views[0].at(&mut thread.code, &[bin]),
                thread.code.convert(ScalarType::I32, taken),
            );
            let ((memory, position), value) = (
                thread.place(&head),
                thread.code.binary(Operator::Add, taken, 1u32),
            );
            let next = thread.code.define(
                ScalarType::U32,
                Source::Fetch {
                    operator: None,
                    memory,
                    position,
                    value,
                },
            );
            let node = thread.all_at(&views[1..], &[slot]);
            thread.write(&node[0], next);
            node[1..]
                .iter()
                .zip(values)
                .for_each(|(field, value)| thread.copy(field, value));
        });
    }

    /// The kernel that combines a log into its arrays.
    pub fn apply_log(mut self, number: usize, log: &Log<'a>) -> Result<Job<Needs>, PassError> {
        self.code.kernel.summary = "a thread for each bin, applying logged updates".into();
        self.code.kernel.threads = self.tuning.looping_workgroup;
        self.parts.push(self.context.target(log.opener, log.target));
        self.call.combined.extend(&log.target.arrays);
        let (views, sink) = (
            self.pass_log(number, log.target),
            self.private_sink(log.target),
        );
        let bins = self.bounds(log.target);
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
        })
    }
}
