//! Small histograms in workgroup memory. On a GPU, threads that contend for a few bins in device memory
//! wait on each other, so each workgroup fills bins of its own and adds them to the real ones at its end.
//! The host says at each launch whether the bins are few enough.

use super::{
    accumulate::Sink,
    host::size,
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

/// A workgroup's own copy of a sink's arrays.
pub struct Bins {
    pub in_use: Value,
    pub arrays: Vec<View>,
    /// How many elements each has, as a `u32`; none when they are not in use.
    count: Value,
}

impl Thread<'_, '_> {
    /// Gives bins to the launch's accumulators that can have them, and starts them at the neutral element.
    pub fn open_bins(&mut self, launch: &Map<Tiled>) {
        let target = |accumulator: &Name| {
            let root = self.names.ty(*accumulator).accumulator()?.root;
            let target = *self.host.targets.get(&root)?;
            let words = target.arrays.iter().all(|array| {
                self.names.ty(*array).element().bytes() == 4 && self.names.ty(*array).rank() == target.rank
            });
            let atomic = matches!(Strategy::of(self.names, target), Strategy::Primitives(_) | Strategy::Exchange(_));
            (words && atomic).then_some((root, target, &target.combine.as_ref()?.neutral))
        };
        let targets: Vec<_> = launch.accumulators().iter().filter_map(target).collect();
        let arrays: usize = targets.iter().map(|(_, target, _)| target.arrays.len()).sum();
        if !self.host.tuning.for_gpu() || arrays == 0 || allocates(self.names, &launch.body) {
            return;
        }
        // Taking all the memory would let fewer workgroups run at once.
        let length = (self.host.tuning.hardware.workgroup_bytes / 8).min(4096) / arrays as u32;
        for (root, target, neutral) in targets.into_iter().filter(|_| length > 0) {
            let (shape, space) =
                (self.host.operands(self.names.shape(target.arrays[0])), self.host.operands(&launch.space));
            let (count, points) = (self.host.volume(&shape), self.host.volume(&space));
            let most = self.host.binary(Operator::Quotient, points, size(self.host.tuning.threshold(UPDATES_PER_BIN)));
            let most = self.host.binary(Operator::Min, most, size(length.into()));
            let in_use = self.host.binary(Operator::LessEqual, count, most);
            let count = self.host.apply(Operator::Select, vec![count, size(0), in_use]);
            let (in_use, count) = (self.pass_scalar(ScalarType::Bool, in_use), self.pass_count(count));
            let mut sink = Sink::shared(self, target);
            let flat: Vec<View> = sink.arrays.iter().map(|array| self.workgroup_array(array.element, length)).collect();
            let neutral = self.views(neutral);
            self.over_bins(count, |thread, position| {
                let position = thread.code.convert(ScalarType::I32, position);
                thread
                    .all_at(&flat, &[position])
                    .iter()
                    .zip(&neutral)
                    .for_each(|(bin, neutral)| thread.copy(bin, neutral));
            });
            let arrays = flat.iter().map(|flat| flat.reshaped(&mut self.code, &sink.arrays[0].sizes())).collect();
            sink.bins = Some(Bins { in_use, arrays, count });
            let sink = Rc::new(sink);
            self.dispatch.binned.push(sink.clone());
            self.sinks.insert(root, sink);
        }
        self.code.push(Step::Barrier);
    }

    /// Combines the workgroup's bins into the real ones.
    pub fn close_bins(&mut self) {
        for sink in self.dispatch.binned.clone() {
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
