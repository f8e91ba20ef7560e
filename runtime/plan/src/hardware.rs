//! What the compiler needs to know of a device.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hardware {
    pub native_i64: bool,
    pub native_f64: bool,
    /// Whether kernels may use subgroup operations, as naga spells them.
    #[serde(default)]
    pub subgroups: bool,
    /// How many storage buffers one kernel may bind.
    pub storage_buffers: u32,
    pub workgroup_bytes: u32,
    pub schedule: Schedule,
    /// The driver silently ends long loops (lavapipe 22 does), so kernels must look out for that.
    pub cuts_loops: bool,
}

/// How work is laid out over threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Schedule {
    /// Many threads, neighbours reading neighbouring addresses, and tiles in workgroup memory.
    Gpu,
    /// For software adapters: few threads, contiguous chunks, and tiles in registers.
    Cpu,
}

impl Hardware {
    /// What every WebGPU device offers.
    pub const PORTABLE: Self = Self {
        native_i64: false,
        native_f64: false,
        subgroups: false,
        storage_buffers: 8,
        workgroup_bytes: 16384,
        schedule: Schedule::Gpu,
        cuts_loops: false,
    };
}
