//! Each emitter's operators against their definitions. With `--nocapture`, this prints the greatest errors,
//! which docs/numerics.md lists.

mod adapter;
mod cases;
mod processor;
