//! The front end of arrc: from Futhark source to the first core language. This crate is internal.

mod check;
mod fields;
mod infer_sizes;
mod infer_types;
mod lower;
mod parse;
mod prune;
mod resolve;
pub mod resolved;
mod session;
pub mod sized;
pub mod symbols;
pub mod typed;
pub mod types;
mod words;

pub use check::{CheckCausality, CheckConsumption, CheckLiterals, CheckMatches, CheckRecursion};
pub use infer_sizes::InferSizes;
pub use infer_types::InferTypes;
pub use lower::Lower;
pub use parse::{Parse, Parsed, Source};
pub use prune::DropUnusedValues;
pub use resolve::ResolveNames;
pub use session::Session;
