//! Turns the Loops language into machine code, in the process. This crate is internal to arrc:
//! applications use `arrc-runtime`.
//!
//! [`emit`] writes Cranelift's IR, [`executable`] has it compiled and calls it, [`support`] is what the code
//! calls back, and [`workers`] are its threads.

// Running generated code is not something that Rust can check.
#![allow(unsafe_code)]

mod emit;
mod executable;
mod support;
mod workers;

pub use executable::{Executable, Workspace};
pub use workers::{Workers, release_idle_threads};
