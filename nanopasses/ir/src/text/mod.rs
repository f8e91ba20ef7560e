//! The core languages as text. What the printer writes, the parser reads.
//!
//! ```text
//! entry main = dot
//!
//! fn dot(n: i64, xs: [n]f32, ys: [n]f32) -> (result: f32) {
//!   let sum: f32 = map i < n {
//!     let x: f32 = xs[i]
//!     let y: f32 = ys[i]
//!     let t: f32 = multiply(x, y)
//!     yield t
//!   } reduce(0.0f32) add
//!   yield sum
//! }
//! ```
//!
//! An integer without a suffix is an `i64`. A consumed parameter is marked `*`, a range in a slice is
//! `start :+ count * step`, and a statement's guards follow `after`.

mod lex;
mod parse;
mod print;
mod signatures;

pub use parse::{ParseError, parse};
pub(crate) use print::Spelling;
pub use print::{Listing, listing};
