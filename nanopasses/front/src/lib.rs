//! The front end of arrc: from Futhark source to the first core language. This crate is internal.

mod add_checks;
mod check;
mod compile_matches;
mod declaration;
mod faults;
mod fields;
pub mod first_order;
mod flatten;
pub mod index;
mod infer_sizes;
mod infer_types;
mod parse;
mod prune;
mod resolve;
pub mod resolved;
mod session;
pub mod sized;
mod specialise;
pub mod symbols;
pub mod typed;
pub mod types;
mod words;

pub use add_checks::AddChecks;
pub use check::{
    CheckCausality, CheckConsumption, CheckLiterals, CheckMatches, CheckRecursion, CheckSafety,
};
pub use compile_matches::CompileMatches;
pub use flatten::Flatten;
pub use infer_sizes::InferSizes;
pub use infer_types::InferTypes;
pub use parse::{Parse, Parsed, Source};
pub use prune::DropUnusedValues;
pub use resolve::ResolveNames;
pub use session::Session;
pub use specialise::Specialise;
