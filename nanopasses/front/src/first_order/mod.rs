//! The first-order languages: monomorphic and in A-normal form, but still with records and sums.

mod print;
mod translate;
mod tree;
mod types;
mod writer;

pub(crate) use translate::Translate;
pub use tree::*;
pub use types::*;
pub(crate) use writer::Writer;
