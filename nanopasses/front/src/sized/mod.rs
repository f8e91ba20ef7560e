//! The sized language: a flat list of definitions, in which every expression has a type with its sizes.

mod hover;
mod print;
mod tree;

pub use tree::*;
