//! The one way into arrc: compile a program for some place, and call it. The command line, the server and the
//! playground are its clients. This crate is internal: applications use `arrc` or `arrc-runtime`.
//!
//! Nothing here touches a file, a clock or the environment. Imports come through the [`Compiler`]'s loader,
//! progress goes to its observer, and traces and cancellation belong to the [`Program`]. Whatever goes wrong,
//! at compile time or in a call, is a [`Diagnostic`] that points into the sources.
//!
//! A [`Derivation`] among the compiler's options turns an entry point into one of its derivatives. An argument can be
//! [borrowed](Value::borrowed) from the client's memory, and a result [surrendered](Program::surrender) to it.

mod build;
mod target;

pub use arrc_pipeline::{
    Compilation, Compiler, Derivation, Diagnostic, Part, Refusal, Route, Seeds, Source, SourceMap,
    diagnose,
};
pub use arrc_runtime::{Cancellation, Exclusive, Foreign, Processor, Program, Value};
pub use build::{build, compile};
pub use target::{Adapters, DeepStack, Target};
