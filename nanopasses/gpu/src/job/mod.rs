//! The languages between kernels and host code. Each launch has become a *job*: an imperative kernel, and as
//! plain data all that the host must do to run it.
//!
//! A job first only states its [`Needs`] of memory, and `lay-out-memory` turns those into [`Room`].

mod formulas;
mod print;
mod tree;

pub use formulas::{Decision, Formula, Formulas, Quantity};
pub use tree::*;
