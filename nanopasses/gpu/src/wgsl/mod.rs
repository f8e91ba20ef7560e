//! WGSL.

pub mod scalars;
