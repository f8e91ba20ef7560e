//! What it costs to run a nest on the processor and on a device. This is the whole model.

use arrc_values::Location;
use serde::{Deserialize, Serialize};

/// A parallel operation, or a loop of them, that has a version for each side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Nest {
    pub location: Option<Location>,
    /// What it is, in a few words.
    pub summary: String,
}

/// Rates and delays that are typical of a discrete GPU beside a desktop processor. An operation is one
/// statement of the core language, at one point of a nest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Costs {
    /// Operations in a microsecond, on one thread of the processor.
    pub processor_rate: i64,
    /// Operations in a microsecond, on a device that has a thread's worth of work for each of its lanes.
    pub device_rate: i64,
    /// Operations in a microsecond, in one thread of a device.
    pub device_thread_rate: i64,
    /// Bytes in a microsecond, to or from a device.
    pub transfer_rate: i64,
    pub launch_microseconds: i64,
    pub read_back_microseconds: i64,
    /// Opening a device and compiling its kernels. It is opened once it would have saved this much.
    pub start_microseconds: i64,
}

impl Default for Costs {
    fn default() -> Self {
        Self {
            processor_rate: 6_000,
            device_rate: 1_000_000,
            device_thread_rate: 200,
            transfer_rate: 8_000,
            launch_microseconds: 15,
            read_back_microseconds: 100,
            start_microseconds: 300_000,
        }
    }
}

impl Costs {
    /// Applies the settings that name a cost, such as `--param arrc.launch_microseconds=5`.
    #[must_use]
    pub fn with_settings<'a>(mut self, settings: impl IntoIterator<Item = (&'a str, i64)>) -> Self {
        for (name, value) in settings {
            match name {
                "arrc.processor_rate" => self.processor_rate = value.max(1),
                "arrc.device_rate" => self.device_rate = value.max(1),
                "arrc.device_thread_rate" => self.device_thread_rate = value.max(1),
                "arrc.transfer_rate" => self.transfer_rate = value.max(1),
                "arrc.launch_microseconds" => self.launch_microseconds = value.max(0),
                "arrc.read_back_microseconds" => self.read_back_microseconds = value.max(0),
                "arrc.start_microseconds" => self.start_microseconds = value.max(0),
                _ => {}
            }
        }
        self
    }

    /// Microseconds on the processor, after fetching `bytes` from the device.
    pub fn on_processor(&self, work: f64, threads: usize, bytes: f64) -> f64 {
        let fetch = if bytes > 0.0 {
            self.read_back_microseconds as f64
        } else {
            0.0
        };
        work / (self.processor_rate as f64 * threads as f64)
            + fetch
            + bytes / self.transfer_rate as f64
    }

    /// Microseconds on a device, after sending it `bytes`. `depth` is the work that one thread has to do
    /// alone. The host will have to wait for the results, unless it `already_waits` for the arguments.
    pub fn on_device(
        &self,
        [work, depth, launches]: [f64; 3],
        bytes: f64,
        already_waits: bool,
    ) -> f64 {
        (work / self.device_rate as f64).max(depth / self.device_thread_rate as f64)
            + launches * self.launch_microseconds as f64
            + if already_waits {
                0.0
            } else {
                self.read_back_microseconds as f64
            }
            + bytes / self.transfer_rate as f64
    }
}
