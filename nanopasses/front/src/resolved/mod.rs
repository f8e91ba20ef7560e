//! The resolved language: a flat list of items, in which every name is an [`Id`](crate::symbols::Id).

mod print;
mod tree;

pub(crate) use print::{Annotations, listing};
pub use tree::*;
