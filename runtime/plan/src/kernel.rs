//! Kernels, and how a launch hands them their arguments.
//!
//! A kernel's entry point is `main`, and its resources are in bind group 0 (see [`binding`]). Its
//! parameters are one uniform buffer of 32-bit words: the [`header`]; then each scalar's bit pattern,
//! extended with zeros, in one word or (for 64 bits) two with the low one first; then for each array its
//! offset and a stride for each dimension, counted in elements, as `i32`s; and last the number of the first
//! workgroup of this dispatch.

use arrc_values::{Location, ScalarType};
use serde::{Deserialize, Serialize};

pub mod binding {
    /// The uniform buffer of parameters.
    pub const PARAMETERS: u32 = 0;
    /// Read-write storage of [`FAILURE_WORDS`] words, zero at the start of a call, and bound only if the
    /// kernel can fail. Word 0 is non-zero once a thread has failed. The first to fail leaves the index of
    /// its check in word 1, and from word 2 on the message's integers, each an `i64` in two words.
    pub const FAILURE: u32 = 1;
    pub const FAILURE_WORDS: u32 = 64;
    /// Slot `s` is the storage buffer at `FIRST_SLOT + s`. A kernel calls it `slot{s}`, and touches it only
    /// as `slot0[i]`, `slot0[i] = x;` or `atomicAdd(&slot0[i], x)` and the like, with no brackets in `i`, so that
    /// the executor can bind a large buffer in parts.
    pub const FIRST_SLOT: u32 = 2;
}

pub mod header {
    /// The word that holds the number of workgroups. The executor may fold them into `x` by `y` groups
    /// and round up; a group's number is `y * num_workgroups.x + x`, and those past the count do nothing.
    pub const WORKGROUPS: usize = 0;
    /// A word that is always 0, which the driver's optimiser cannot know.
    pub const ZERO: usize = 1;
    pub const WORDS: usize = 2;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub name: String,
    pub location: Option<Location>,
    /// How the work is laid out, in a few words.
    pub summary: String,
    pub can_fail: bool,
    /// Whether a launch may be cut into several dispatches. Its first scalar is then an `f32` that estimates its
    /// operations, and it adds the last word of its parameters to the number of each workgroup.
    pub is_divisible: bool,
    /// How the kernel declares each slot.
    pub slots: Vec<Access>,
    /// Read-only slots that are bound a second time, after the last slot, as vectors of four words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vector_slots: Vec<u32>,
    pub arrays: Vec<ArrayArgument>,
    /// The WGSL.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    ReadWrite,
}

/// Where a kernel finds an array.
///
/// When a kernel has more arrays than the device has bindings, some share a slot. The executor then
/// copies what their views span into one temporary buffer, each at a multiple of 8 bytes, adjusts their
/// offsets, and copies the written ones back. It also gives a kernel a copy of an array that it only
/// reads, if that array's buffer is written through another argument. Written arrays never share a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArrayArgument {
    pub element: ScalarType,
    pub slot: u32,
    pub access: Access,
}
