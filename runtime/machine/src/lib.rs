//! Runs the Loops language, and needs no device. This crate is internal to arrc: applications use `arrc-runtime`.
//!
//! A [`Module`] is a plan that is ready to run. The [`Interpreter`] runs one anywhere, and a code generator
//! runs it faster; both keep their arrays in a [`Heap`] and call the same [routines](RoutineCall). Whatever
//! involves a device or the outside world leaves the machine as a [`Request`].

// Programs share buffers and update them in place, so this crate addresses memory by raw pointers.
#![allow(unsafe_code)]

mod buffer;
mod control;
mod convention;
mod copy;
mod counting;
mod heap;
mod interpret;
mod local;
mod memory;
mod module;
mod product;
mod routines;
mod view;

pub use buffer::{Buffer, Residency, State};
pub use control::{Alone, Cancellation, Threads, out_of_bounds, too_deep};
pub use convention::Lent;
pub use copy::transfer;
pub use heap::{Heap, Slot};
pub use interpret::{Interpreter, Pause, Run};
pub use local::{LARGEST_VARYING, local_buffers};
pub use memory::release_idle_memory;
pub use module::Module;
pub use routines::{Reply, Request, RoutineCall};
pub use view::{Axis, Value, View, element_count};
