//! WGSL for every scalar operator at every type, with the results that `Operator::apply` defines.
//!
//! | Type | In WGSL |
//! | --- | --- |
//! | `bool`, `i32`, `u32`, `f32` | itself |
//! | `i8`, `i16`, `u8`, `u16` | `i32` or `u32`, wrapped after each operation |
//! | `f16` | `f32`, rounded after each operation |
//! | `i64`, `u64`, `f64` | itself where the device has it, else its bits as a `vec2<u32>`, low word first |
//!
//! An operator becomes one of WGSL's where that is right on every driver, and otherwise a call of a helper
//! from the `.wgsl` files here. [`helpers`] gathers just those that a kernel uses, and [`formula`] lets one
//! maths library serve `f32`, native `f64` and software `f64`.

mod floats;
mod formula;
mod helpers;
mod integers;
mod library;

pub use library::{Library, Operand};
