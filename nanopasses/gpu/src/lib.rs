//! From array programs to WGSL kernels, for the arrc compiler (internal).

pub mod wgsl;
