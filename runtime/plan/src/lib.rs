//! The host plan that the arrc compiler builds and its runtime executes.
//!
//! A plan is a small first-order program over registers. A register holds a scalar, or an array: a
//! shared buffer, an offset, and a size and a stride for each dimension, all counted in elements.
//! Buffers are packed (a `bool` takes one byte) and hold fewer than 2^31 elements. The executor decides
//! whether a buffer lives on the host, the device or both, and moves it to where it is needed.
//!
//! These types are internal; only their serialised form is stable.

mod hardware;
mod instruction;
mod kernel;
mod text;

pub use hardware::{Hardware, Schedule};
pub use instruction::{Dimension, Instruction, Operand, Register};
pub use kernel::{Access, ArrayArgument, Kernel, binding, header};
pub use text::LoadError;

use arrc_values::Location;
use serde::{Deserialize, Serialize};

/// The version of the serialised form that this release writes.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub format_version: u32,
    /// What the kernels assume of the device.
    pub hardware: Hardware,
    pub entries: Vec<Entry>,
    pub functions: Vec<Function>,
    pub kernels: Vec<Kernel>,
    pub checks: Vec<Check>,
}

/// For each flat leaf of the signature's parameters, the function takes an `i64` for each dimension and
/// then the value; its results follow the same convention. Array arguments are row-major without gaps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    pub signature: arrc_values::Signature,
    pub function: u32,
    /// The positions of the function's parameters that it may overwrite. The executor passes copies of
    /// these, so a call never changes its caller's arrays.
    pub consumes: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// A constant runs once on a device, and later calls give the same results.
    pub constant: bool,
    pub registers: u32,
    pub parameters: Vec<Register>,
    pub code: Vec<Instruction>,
}

/// What to report when a check fails, on the host or in a kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub kind: CheckKind,
    /// The message: an integer goes between each piece and the next.
    pub pieces: Vec<String>,
    /// The place of the check, then each call that led to it.
    pub locations: Vec<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CheckKind {
    /// The program failed.
    Program,
    /// The program is past a limit of the device or of arrc.
    Limit,
}
