//! A second version of a program for a device, whose maps run in windows. It is compiled when a call first proves too
//! large for the device.

use crate::code::{Code, Processor};
use crate::gpu::Gpu;
use crate::support::lock;
use arrc_plan::Plan;
use arrc_values::{Failure, FailureKind};
use std::sync::Arc;

/// Compiles the program again, for windows of this many bytes.
pub type Windower = Box<dyn FnOnce(usize) -> Option<Plan> + Send>;

/// Long enough that launches and waits cost little beside the transfers.
const MOST_BYTES: u64 = 1 << 27;

pub struct Windows {
    windower: Option<Windower>,
    processor: Processor,
    /// The version that is not in use.
    other: Option<(Arc<Code>, Gpu)>,
    are_in_use: bool,
}

impl Windows {
    pub fn new(windower: Windower, processor: Processor) -> Self {
        Self {
            windower: Some(windower),
            processor,
            other: None,
            are_in_use: false,
        }
    }

    /// Changes to the version with windows, if they may get round this failure: a limit, or a want of memory.
    pub fn take_over(&mut self, failure: &Failure, code: &mut Arc<Code>, gpu: &mut Gpu) -> bool {
        let device = &gpu.batch.device;
        if !matches!(failure.kind, FailureKind::Limit | FailureKind::Device)
            || device.loss.has_happened()
        {
            return false;
        }
        if let Some(windower) = self.windower.take() {
            let bytes = device.largest_binding().min(MOST_BYTES) as usize;
            self.other = windower(bytes).map(Arc::new).and_then(|plan| {
                let mut own = Gpu::new(device, plan.clone()).ok()?;
                own.window_bytes = Some(bytes);
                Some((Code::new(plan, self.processor).ok()?.into(), own))
            });
        }
        self.swap(code, gpu);
        self.are_in_use
    }

    /// Changes back to the usual version.
    pub fn stand_down(&mut self, code: &mut Arc<Code>, gpu: &mut Gpu) {
        if self.are_in_use {
            self.swap(code, gpu);
        }
    }

    fn swap(&mut self, code: &mut Arc<Code>, gpu: &mut Gpu) {
        if let Some((other_code, other_gpu)) = &mut self.other {
            lock(&gpu.batch.pool).shrink();
            other_gpu.clock = gpu.clock;
            std::mem::swap(code, other_code);
            std::mem::swap(gpu, other_gpu);
            self.are_in_use ^= true;
        }
    }
}
