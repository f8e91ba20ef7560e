//! Runs a module where no code can be generated. [`flatten`] turns its blocks into [`code`] with jumps,
//! and [`run`] steps through that, with calls on a stack of its own.

mod code;
mod flatten;
mod run;

pub use run::{Interpreter, Pause, Run};
