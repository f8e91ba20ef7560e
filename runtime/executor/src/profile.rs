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
    /// The host's code, if it was compiled with the parameter `arrc.profile` and [timed](crate::Program::time_kernels).
    pub stretches: Vec<StretchProfile>,
    /// The first 500,000 runs of stretches and kernels that were timed, in the order of their ends.
    pub events: Vec<Event>,
    pub read_backs: u64,
    pub read_back_bytes: u64,
    pub peak_device_bytes: u64,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelProfile {
    pub name: String,
    pub location: Option<Location>,
    /// Where it is launched, and then each inlined call that led there.
    pub calls: Vec<Location>,
    pub summary: String,
    pub launches: u64,
    /// The size of the arrays that it was given, summed over its launches.
    pub bytes: u64,
    /// Zero unless [`Program::time_kernels`](crate::Program::time_kernels) was called.
    pub seconds: f64,
}

/// A parallel operation, a loop or a call in the host's code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StretchProfile {
    /// Its place, and then each call that led there.
    pub locations: Vec<Location>,
    pub activity: &'static str,
    pub runs: u64,
    /// Without those of the stretches and kernels inside it.
    pub seconds: f64,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    pub subject: Subject,
    pub start: f64,
    pub seconds: f64,
}

#[derive(Clone, Debug)]
pub enum Subject {
    /// By its position among the profile's.
    Stretch(usize),
    Kernel(String),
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
