//! The language server behind `arrc lsp`. This crate is internal.
//!
//! It keeps no state but the open texts. After each edit it checks the file afresh, with [`arrc_pipeline::examine`],
//! and every answer is a look-up in the index that this gives.

// This crate is an edge, where files and threads belong.
#![allow(clippy::disallowed_methods)]

mod completion;
mod diagnostics;
mod embedded;
mod explanations;
mod files;
mod hints;
mod hover;
mod outline;
mod references;
mod rename;
mod server;
mod view;

pub use completion::completions;
pub use embedded::Embedded;
pub use server::serve;
