//! Runs programs built by the arrc compiler: on the processor, and through wgpu natively or on WebGPU.
//!
//! Load a [`Plan`] into a [`Program`], with a [`Device`] or without, and call its entry points. A [`Value`]
//! stays where it was made between calls, until it is downloaded.
//!
//! Inside, from the top down: `code` runs the plan on the machine; `placer` and `services` answer its
//! requests; `access` moves elements between the sides; `launch` binds arrays to a kernel's `pipeline`, in
//! `parts` if they are large; `storage` keeps a buffer's two copies coherent; and `batch` gathers commands until
//! the host has to wait for them, and then checks their `receipts`.

mod access;
mod batch;
mod code;
mod command;
mod compilation;
mod copy_kernel;
mod device;
mod gpu;
mod guard;
mod launch;
mod parts;
mod pipeline;
mod placer;
mod pool;
mod profile;
mod program;
mod receipts;
mod services;
mod sharing;
mod stopwatch;
mod storage;
mod support;
mod timing;
pub mod typed;
mod value;
mod windows;

#[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
pub use arrc_cranelift::release_idle_threads;
pub use arrc_machine::{Cancellation, Lent};
pub use arrc_plan::{Hardware, Plan, Schedule};
pub use arrc_values as values;
pub use code::Processor;
pub use device::{Device, hardware_of};
pub use placer::Finder;
pub use profile::{Event, KernelProfile, NestProfile, Profile, StretchProfile, Subject};
pub use program::Program;
pub use sharing::{Exclusive, Foreign};
pub use value::Value;
pub use wgpu;
pub use windows::Windower;
