//! Runs programs built by the arrc compiler on wgpu, natively or on WebGPU.
//!
//! Open a [`Device`], load a [`Plan`] into a [`Program`], and call its entry points. A [`Value`] stays on
//! the device between calls until it is downloaded.
//!
//! Inside, from the top down: `execute` steps through the plan; `access` moves elements, on whichever side
//! they are; `launch` binds arrays to a kernel; `storage` keeps a buffer's host and device copies coherent;
//! and `batch` gathers commands until the host has to wait for them.

mod access;
mod batch;
mod copy_kernel;
mod device;
mod execute;
mod launch;
mod pool;
mod program;
mod storage;
pub mod typed;
mod view;

pub use arrc_plan::{Hardware, Plan, Schedule};
pub use arrc_values as values;
pub use device::{Device, hardware_of};
pub use program::{KernelProfile, Profile, Program, Value};
pub use wgpu;

use arrc_values::{Failure, FailureKind};
use std::sync::{Mutex, MutexGuard, PoisonError};

type Fallible<T = ()> = Result<T, Failure>;

/// The plan asks for something that no plan from the compiler would.
fn malformed(what: &str) -> Failure {
    Failure::new(FailureKind::Internal, format!("The plan is damaged: {what}."))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
