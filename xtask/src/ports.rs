//! Type-checks the command for the systems that the tests do not run on.

use crate::shell::{Outcome, run, target};
use crate::tools::cross_cargo;

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

pub fn check() -> Outcome {
    let arguments = format!(
        "check --locked --package arrc --target {}",
        TARGETS.join(" --target ")
    );
    let mut cargo = cross_cargo("rust-ports", &TARGETS, &arguments)?;
    run(cargo.env("CARGO_TARGET_DIR", target().join("ports")))
}
