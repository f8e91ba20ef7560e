//! Loops: the one language of code that runs on the host. [`tree`] specifies it, and a [`Builder`] writes it.

mod arrays;
mod builder;
mod print;
mod structure;
pub mod tree;
mod visit;

pub use arrays::{Cut, reshape};
pub use builder::{Builder, Frame};
pub use print::Listing;
pub use structure::Structure;
pub use tree::*;
