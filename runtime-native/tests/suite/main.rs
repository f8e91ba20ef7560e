//! Tests that need an adapter or the `arrc` binary. `cargo xtask test` provides an adapter.

#![allow(clippy::disallowed_methods)]

mod c;
mod command_line;
mod costs;
mod data_files;
mod derivatives;
mod devices;
mod embedding;
mod explain;
mod faults;
mod kernel_sizes;
mod manual;
mod placement;
mod processor;
mod scalars;
mod server;
mod tools;
mod translation;
mod version1;

use arrc::{Backend, runtime::Device};
use std::sync::LazyLock;

static DEVICE: LazyLock<Device> = LazyLock::new(|| match Backend::gpu() {
    Ok(Backend::Gpu(device)) => *device,
    other => panic!("these tests need an adapter, which `cargo xtask test` installs: {other:?}"),
});
