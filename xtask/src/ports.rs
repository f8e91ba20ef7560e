//! Type-checks the command for the systems that the tests do not run on.

use crate::shell::{Outcome, root, run, target};
use crate::tools::cross_cargo;

const TARGETS: [&str; 2] = ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"];

pub fn check() -> Outcome {
    if !cfg!(target_os = "linux") {
        eprintln!("The other systems are type-checked only from Linux.");
        return Ok(());
    }
    let arguments = format!(
        "check --locked --package arrc --target {}",
        TARGETS.join(" --target ")
    );
    let mut cargo = cross_cargo("rust-ports", &TARGETS, &arguments)?;
    for triple in TARGETS {
        cargo.env(format!("CC_{triple}"), "true");
        cargo.env(format!("CXX_{triple}"), "true");
        cargo.env(format!("AR_{triple}"), root().join("xtask/empty-archive"));
    }
    run(cargo.env("CARGO_TARGET_DIR", target().join("ports")))
}
