//! `arrc._native`, which compiles programs and calls them on flat leaves. The Python half, in `python/arrc`, knows
//! records, sums and conversions, and `_native.pyi` there describes this half to it.

// This crate is an edge: it lends memory across Python's buffer protocol, and handles a signal.
#![allow(unsafe_code, clippy::disallowed_methods)]

mod errors;
mod fork;
mod host;
mod interrupt;
mod leaves;
mod program;
mod weights;

#[pyo3::pymodule(name = "_native")]
mod native {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use crate::{
        fork::after_fork,
        host::{Host, read_source},
        interrupt::set_main_thread,
        leaves::{Leaf, Memory, keep},
        program::Program,
        weights::{read_weights, write_weights},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `arrc` command, and gives its status. `launcher` is the command that starts it again.
    #[pyfunction]
    fn main(py: Python, launcher: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| arrc::cli::run(&launcher, &arguments))
    }
}
