//! The core languages of the arrc compiler. This crate is internal: its interface may change in any release.
//!
//! The languages share one skeleton, in [`tree`], and differ in which forms they admit, in [`language`].

mod builder;
mod evaluate;
pub mod language;
mod names;
mod origin;
mod pass;
pub mod query;
mod rename;
mod sequential;
mod strips;
mod text;
mod translate;
pub mod tree;
mod types;
mod verify;
mod visit;

pub use arrc_values::{Caption, Location, Operator, Scalar, ScalarType, Slopes, identity};
pub use builder::Builder;
pub use evaluate::Evaluate;
pub use language::*;
pub use names::Names;
pub use origin::{Mark, Origin, Origins};
pub use pass::{Pass, PassError};
pub use rename::Substitution;
pub use strips::Strips;
pub use text::{Listing, ParseError, listing, parse};
pub use tree::*;
pub use types::{AccumulatorType, Atom, Name, Type, atoms};
pub use verify::{VerifyError, verify, witness};
