//! The Datalog analyses of the arrc compiler (internal): facts in, findings out.
//!
//! This crate knows integers with types, and no IR. Each file holds one `ascent` program, whose rules
//! are the definition of the analysis. Every relation stays near-linear in the program, and every
//! answer is sorted, so that it does not depend on the order in which rules fire.

pub mod accumulators;
pub mod activity;
pub mod aliases;
pub mod buffers;
pub mod consumption;
pub mod footprints;
mod ids;
pub mod last_needs;
pub mod layout;
pub mod liveness;
pub mod ownership;
pub mod ranges;
pub mod scope;
pub mod shapes;
mod table;
pub mod variance;
pub mod witness;

pub use ids::{Name, Point, Region};
pub use table::Table;
