//! Writes a function of Loops, or the body of a task, in Cranelift's IR.
//!
//! | File | Writes |
//! | --- | --- |
//! | [`state`] | what all the others share: values, words, and calls of the support |
//! | [`control`] | statements, branches and loops |
//! | [`memory`] | loads, stores and routines |
//! | [`arithmetic`] | an operator, on a scalar or on one register of a vector |
//! | [`vectors`] | vectors, as one or more 128-bit registers |

mod arithmetic;
mod control;
mod division;
mod local;
mod memory;
mod narrow;
mod state;
mod vectors;

pub use control::emit;
pub use state::{Tables, Unit, generated_signature};
