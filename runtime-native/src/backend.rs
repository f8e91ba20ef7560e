//! Where a program runs.

use crate::adapter::{self, Search};
use crate::error::Error;
use crate::stack::with_deep_stack;
use arrc_api::Target;
use arrc_runtime::Device;
use std::sync::Arc;

/// Where a program runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Backend {
    /// Interpreted, on one thread.
    Interpreter,
    /// As machine code, with threads and vectors.
    Cpu,
    /// Every parallel operation in kernels.
    Gpu(Box<Device>),
    /// Each parallel operation on whichever of the processor and an adapter is faster at its size.
    Auto(Arc<Search>),
}

impl Backend {
    /// The best adapter.
    pub fn gpu() -> Result<Self, Error> {
        adapter::open(None, false).map(Self::from)
    }

    /// The processor, and a hardware adapter for what is large enough to gain. That is opened when first wanted.
    pub fn best() -> Self {
        Self::Auto(Arc::default())
    }

    /// As [`Self::best`], with this device, whatever its type.
    pub fn placed_with(device: Device) -> Self {
        Self::Auto(Search::finding(device).into())
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Interpreter => "interp",
            Self::Cpu => "cpu",
            Self::Gpu(_) => "gpu",
            Self::Auto(_) => "auto",
        }
    }

    pub(crate) fn target(&self) -> Target {
        match self {
            Self::Interpreter => Target::Interpreter,
            Self::Gpu(device) => Target::Device(device.clone(), |work| drop(with_deep_stack(work))),
            Self::Auto(search) if search.has_hope() => Target::Placed(search.clone()),
            Self::Cpu | Self::Auto(_) => Target::Processor,
        }
    }
}

impl From<Device> for Backend {
    fn from(device: Device) -> Self {
        Self::Gpu(device.into())
    }
}
