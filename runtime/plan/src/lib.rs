//! What the arrc compiler builds and its runtime runs: host code in the [Loops language](loops), kernels in
//! WGSL, and the tables that failures are reported from.
//!
//! These types are internal; only their serialised form is stable.

mod fields;
mod hardware;
pub mod journal;
mod kernel;
mod listing;
pub mod loops;
mod placement;
mod plan;
mod stored;
mod tuning;
mod verify;
mod version1;

pub use hardware::{Hardware, Schedule};
pub use kernel::{Access, ArrayArgument, Kernel, binding, header};
pub use placement::{Costs, Nest};
pub use plan::{Check, CheckKind, Entry, FORMAT_VERSION, Placement, Plan};
pub use stored::LoadError;
pub use verify::{Malformed, verify};
