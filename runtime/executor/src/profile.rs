//! What ran where, and what it cost.

use arrc_values::Location;

/// What the calls so far have cost.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The kernels that were launched.
    pub kernels: Vec<KernelProfile>,
    /// The nests that ran, where the program has a choice of sides.
    pub nests: Vec<NestProfile>,
    pub read_backs: u64,
    pub read_back_bytes: u64,
    pub peak_device_bytes: u64,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelProfile {
    pub name: String,
    pub location: Option<Location>,
    pub summary: String,
    pub launches: u64,
    /// The size of the arrays that it was given, summed over its launches.
    pub bytes: u64,
    /// Zero unless [`Program::time_kernels`](crate::Program::time_kernels) was called.
    pub seconds: f64,
}

/// A parallel operation, or a loop of them, that can run on either side.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NestProfile {
    pub location: Option<Location>,
    pub summary: String,
    /// How often it ran on each side.
    pub on_processor: u64,
    pub on_device: u64,
    /// The estimates for its latest run, in microseconds.
    pub processor_estimate: f64,
    pub device_estimate: f64,
    /// Why its latest run was where it was, in a few words.
    pub reason: &'static str,
}
