//! The compiler's interface, and the list of its passes. This crate is internal: its interface may change
//! in any release, and applications use the `arrc` crate.
//!
//! Read `passes.rs` first: it is the compiler's table of contents. Nothing here touches a file or a clock.
//! Imports come through a [`Loader`], and time through an [`Observer`].

mod compiler;
mod driver;
mod examine;
mod explain;
mod options;
mod outcome;
mod passes;
mod stage;
mod textual;

pub use arrc_front::Source;
pub use arrc_ir::Evaluate;
pub use arrc_middle::{Derivation, Part, Seeds};
pub use arrc_plan::{Hardware, Plan, Schedule};
pub use arrc_syntax::{Class, Diagnostic, Loader, MAX_SOURCE_BYTES, Severity, SourceMap, Span};
pub use compiler::{Compiler, Nests, steps};
pub use driver::{Context, Driver, Flow, Observer, Step};
pub use examine::{Examination, examine};
pub use explain::{Explainer, Note};
pub use options::{Options, Route};
pub use outcome::{Compilation, Refusal, diagnose};
pub use stage::{Listing, Stage};
