//! A compiler for the Futhark array language that runs on any processor or GPU.
//!
//! ```
//! use arrc::{Backend, Options, Program, Source, values::format::read_arguments};
//!
//! let source = Source::from_text("dot.fut", "def main (xs: []f32) ys = f32.sum (map2 (*) xs ys)");
//! let mut program = Program::compile(&source, &Backend::best(), &Options::default())?;
//! let arguments = read_arguments(program.signature("main")?, b"[1, 2, 3] [4, 5, 6]")?;
//! assert_eq!(program.run("main", arguments)?[0].to_string(), "32.0f32");
//! # Ok::<(), arrc::Error>(())
//! ```
//!
//! To keep arrays on the device between calls, or to share buffers with the application's own wgpu code,
//! build a plan with [`Source::plan`] and load it into a [`runtime::Program`].

// This crate is the edge, where files, clocks, threads and the environment belong.
#![allow(clippy::disallowed_methods)]

mod adapter;
mod backend;
mod bindings;
mod cache;
#[doc(hidden)]
pub mod cli;
mod error;
mod files;
mod mapping;
mod program;
mod source;
mod stack;
mod tuning;

pub use arrc_runtime as runtime;
pub use arrc_values as values;
pub use backend::Backend;
pub use bindings::{Target, build};
pub use error::{Error, Status};
pub use program::Program;
pub use source::{Options, Source};
