//! The Datalog analyses of the arrc compiler (internal): facts in, findings out.
//!
//! This crate knows integers with types, and no IR. Each file holds one `ascent` program, whose rules
//! are the definition of the analysis. Every relation stays near-linear in the program, and every
//! answer is sorted, so that it does not depend on the order in which rules fire.

pub mod accumulators;
pub mod activity;
pub mod aliases;
pub mod consumption;
pub mod liveness;
pub mod ownership;
pub mod ranges;
pub mod scope;
pub mod shapes;
mod table;
pub mod variance;

pub use table::Table;

/// A variable, or one field of a variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(pub u32);

/// A place in a function. Points are numbered in the order of the text, which is that of evaluation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Point(pub u32);

/// A part of a function that holds others: a block, an arm of a branch, a statement with blocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region(pub u32);

/// The text of an analysis's rules, to show beside what they derive.
pub fn rules(analysis: &str) -> &'static str {
    let source = match analysis {
        "accumulators" => include_str!("accumulators.rs"),
        "aliases" => include_str!("aliases.rs"),
        "consumption" => include_str!("consumption.rs"),
        "liveness" => include_str!("liveness.rs"),
        "scope" => include_str!("scope.rs"),
        "shapes" => include_str!("shapes.rs"),
        _ => "",
    };
    // Where a file has several programs, this is the one that passes ask about statements.
    let program = source.split("ascent! {\n").nth(if analysis == "liveness" { 2 } else { 1 });
    program.and_then(|rest| rest.split("\n}").next()).unwrap_or_default()
}
