//! Source types, and the sizes inside them.
//!
//! Types are structural. A size is a small term, and two sizes are equal when their terms are.

mod display;
mod fold;
mod tree;

pub use display::Printer;
pub use fold::{Fold, Part, Substitution, zip_sizes};
pub use tree::*;
