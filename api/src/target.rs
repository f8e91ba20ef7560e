//! Where a program is to run.

use arrc_runtime::Device;
use std::sync::Arc;

#[derive(Clone)]
pub enum Target {
    /// Interpreted, on one thread, with every scalar operator by its definition.
    Interpreter,
    /// Machine code with threads and vectors.
    Processor,
    /// Every parallel operation in kernels. A call that is too large for the device is compiled again, in windows.
    Device(Box<Device>, DeepStack),
    /// Each nest on whichever side is faster.
    Placed(Arc<dyn Adapters>),
}

/// Runs the compiler, which recurses as deeply as a program nests, somewhere with room for that.
pub type DeepStack = fn(&mut (dyn FnMut() + Send));

/// What only a client knows about the machine.
pub trait Adapters: Send + Sync {
    /// Opens the device to use, if there is one. It is asked when a nest first wants one.
    fn open(&self) -> Option<Device>;

    /// A [`DeepStack`].
    fn with_deep_stack(&self, work: &mut (dyn FnMut() + Send));
}
