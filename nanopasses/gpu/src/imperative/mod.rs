//! The imperative language: kernels as loops, loads, stores and barriers, beside the host's plan.

mod print;
mod strides;
mod tree;
mod unroll;
mod uses;
mod verify;
mod writer;

pub use tree::*;
pub use unroll::CountedLoop;
pub use uses::Use;
pub use writer::Writer;
