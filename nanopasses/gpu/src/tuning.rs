//! The numbers that make a schedule.

use arrc_plan::{Hardware, Schedule};

/// With a workgroup of 32 threads, this many 64-bit scalars fill the least workgroup memory there is.
pub const MOST_SHARED_SCALARS: usize = 64;
/// The most floats that a thread adds to one running total.
pub const SUM_BLOCK: u32 = 1 << 10;

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub hardware: Hardware,
    /// With this many threads the device is busy, and more parallelism gains nothing.
    pub saturating_threads: i64,
    /// Inner parallelism up to this width is not worth a launch of its own.
    pub sequential_width: i64,
    /// The most threads that a reduction or scan is cut into, or that hold arrays of their own.
    pub resident_threads: i64,
    /// The threads of a workgroup.
    pub workgroup: u32,
    /// The same for threads that loop. A software adapter runs a workgroup on one core, so it wants many small ones.
    pub looping_workgroup: u32,
    /// How many times slower than usual the device is taken to be, when launches are cut into submissions.
    pub slowness: i64,
    /// The most turns that a thread may take in the program's own loops. Nothing else can end a kernel.
    /// They are counted in an `f32`, which any bound fits.
    pub most_turns: Option<u32>,
    /// If maps run in windows, about how much of the device's memory one takes.
    pub window_bytes: Option<i64>,
    /// Whether small arrays are treated as large ones, so that small tests reach every kind of kernel.
    eager: bool,
}

impl Tuning {
    pub fn new(hardware: Hardware) -> Self {
        let (saturating_threads, resident_threads, workgroup, looping_workgroup) =
            match hardware.schedule {
                Schedule::Gpu => (1 << 15, 1 << 16, 256, 64),
                Schedule::Cpu => (1 << 7, 1 << 10, 64, 8),
            };
        Self {
            hardware,
            saturating_threads,
            sequential_width: 32,
            resident_threads,
            workgroup,
            looping_workgroup,
            slowness: 1,
            most_turns: None,
            window_bytes: None,
            eager: false,
        }
    }

    /// Applies the settings that concern the schedule, such as `--param arrc.sequential_width=0`.
    pub fn with_settings<'a>(mut self, settings: impl IntoIterator<Item = (&'a str, i64)>) -> Self {
        for (name, value) in settings {
            match name {
                "arrc.saturating_threads" => self.saturating_threads = value,
                "arrc.sequential_width" => self.sequential_width = value,
                "arrc.slowness" => self.slowness = value.max(1),
                "arrc.most_turns" => {
                    self.most_turns = (value > 0).then(|| value.min(1 << 23) as u32)
                }
                "arrc.window_bytes" => self.window_bytes = (value > 0).then_some(value),
                "arrc.eager" => self.eager = value != 0,
                _ => {}
            }
        }
        self
    }

    /// Whether a few threads loop over the points of every launch. A driver that cuts loops short cannot afford it.
    pub fn takes_runs(&self) -> bool {
        !self.for_gpu() && !self.hardware.cuts_loops
    }

    /// The least size at which something pays, when that is usually `size`.
    pub fn threshold(&self, size: i64) -> i64 {
        if self.eager { size.min(2) } else { size }
    }

    /// The most elements of an array that every thread gets room for, whether or not any builds it.
    pub fn longest_unasked_place(&self) -> i64 {
        self.threshold(1 << 16)
    }

    pub fn for_gpu(&self) -> bool {
        self.hardware.schedule == Schedule::Gpu
    }
}
