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

pub use ids::{Name, Point, Region};
pub use table::Table;

/// The text of an analysis's rules, to show beside what they derive, if it is one of those that are shown.
pub fn rules(analysis: &str) -> Option<&'static str> {
    let source = match analysis {
        "accumulators" => include_str!("accumulators.rs"),
        "aliases" => include_str!("aliases.rs"),
        "consumption" => include_str!("consumption.rs"),
        "liveness" => include_str!("liveness.rs"),
        "scope" => include_str!("scope.rs"),
        "shapes" => include_str!("shapes.rs"),
        _ => return None,
    };
    // Where a file has several programs, this is the one that passes ask about statements.
    let program = source
        .split("ascent! {\n")
        .nth(if analysis == "liveness" { 2 } else { 1 });
    program?.split("\n}").next()
}
