//! Turns the Loops language into a WebAssembly module, and links that to the one that is running. This crate is
//! internal to arrc: applications use `arrc-runtime`.
//!
//! [`emit`] writes the module, which shares the runtime's memory. `link` has the host compile it, `executable` calls
//! it, and `context` is what it calls back. [`protocol`] is what the two sides agree on.

// Running generated code is not something that Rust can check.
#![allow(unsafe_code)]

#[cfg(target_family = "wasm")]
mod context;
pub mod emit;
#[cfg(target_family = "wasm")]
mod executable;
#[cfg(target_family = "wasm")]
mod link;
pub mod protocol;

#[cfg(target_family = "wasm")]
pub use executable::{Executable, Run};
