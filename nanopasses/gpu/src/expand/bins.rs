//! Small histograms in workgroup memory. On a GPU, threads that contend for a few bins in device memory
//! wait on each other, so each workgroup fills bins of its own and adds them to the real ones at its end.
//! The host says at each launch whether the bins are few enough.

use super::{
    state::Bins,
    thread::Thread,
    view::{View, unflatten},
};
use crate::{
    imperative::{Step, Value},
    operators::Strategy,
    rewrite::allocates,
};
use arrc_ir::*;
use std::rc::Rc;

/// A workgroup's own bins pay when each gets about this many updates from the whole launch.
const UPDATES_PER_BIN: i64 = 512;

impl Thread<'_> {
    /// Gives bins to the launch's accumulators that can have them, and starts them at the neutral element.
    pub fn open_bins(&mut self, launch: &Map<Tiled>) {
        let target = |accumulator: &Name| {
            let root = self.names.ty(*accumulator).accumulator()?.root;
            let (opener, target) = *self.context.targets.get(&root)?;
            let words = target.arrays.iter().all(|array| {
                self.names.ty(*array).element().bytes() == 4
                    && self.names.ty(*array).rank() == target.rank
            });
            let atomic = match Strategy::of(self.names, target) {
                Strategy::Primitives(_) => true,
                Strategy::Exchange(operator) => !allocates(self.names, &operator),
                _ => false,
            };
            (words && atomic).then_some((root, opener, target, &target.combine.as_ref()?.neutral))
        };
        let targets: Vec<_> = launch.accumulators().iter().filter_map(target).collect();
        let arrays: usize = targets
            .iter()
            .map(|(_, _, target, _)| target.arrays.len())
            .sum();
        if !self.tuning.for_gpu() || arrays == 0 || allocates(self.names, &launch.body) {
            return;
        }
        // Taking all the memory would let fewer workgroups run at once.
        let length = (self.tuning.hardware.workgroup_bytes / 8).min(4096) / arrays as u32;
        for (root, opener, target, neutral) in targets.into_iter().filter(|_| length > 0) {
            let formulas = &mut self.call.formulas;
            let (count, points) = (
                formulas.volume(self.names.shape(target.arrays[0])),
                formulas.volume(&launch.space),
            );
            let most = formulas.binary(
                Operator::Quotient,
                points,
                self.tuning.threshold(UPDATES_PER_BIN),
            );
            let most = formulas.binary(Operator::Min, most, i64::from(length));
            let in_use = formulas.binary(Operator::LessEqual, count, most);
            let count = formulas.select(in_use, count, 0);
            let (in_use, count) = (
                self.pass_scalar(ScalarType::Bool, in_use),
                self.pass_count(count),
            );
            let mut sink = self.shared_sink(opener, target);
            let flat: Vec<View> = sink
                .arrays
                .iter()
                .map(|array| self.workgroup_array(array.element, length))
                .collect();
            let neutral = self.views(neutral);
            self.over_bins(count, |thread, position| {
                let position = thread.code.convert(ScalarType::I32, position);
                thread
                    .all_at(&flat, &[position])
                    .iter()
                    .zip(&neutral)
                    .for_each(|(bin, neutral)| thread.copy(bin, neutral));
            });
            let arrays = flat
                .iter()
                .map(|flat| flat.reshaped(&mut self.code, &sink.arrays[0].sizes()))
                .collect();
            sink.bins = Some(Bins {
                in_use,
                arrays,
                count,
            });
            let sink = Rc::new(sink);
            self.binned.push(sink.clone());
            self.sinks.insert(root, sink);
        }
        self.code.push(Step::Barrier);
    }

    /// Combines the workgroup's bins into the real ones.
    pub fn close_bins(&mut self) {
        for sink in self.binned.clone() {
            let Some(bins) = &sink.bins else { continue };
            self.code.push(Step::Barrier);
            self.over_bins(bins.count, |thread, position| {
                let place = unflatten(&mut thread.code, position, &sink.arrays[0].sizes());
                let values = thread.all_at(&bins.arrays, &place);
                thread.combine(sink.as_ref(), &sink.arrays, &place, &values);
            });
        }
    }

    fn over_bins(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let lane = self.lane();
        let start = self.code.convert(ScalarType::U32, lane);
        self.for_range(start, count, self.code.kernel.threads.into(), body);
    }
}
