//! Runs each Futhark program in `tests/` and `examples/` as a test of its own, so that a failure has its name.

#![allow(clippy::disallowed_methods)]

use libtest_mimic::{Arguments, Failed, Trial};
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// A name, the options of `arrc test`, and the folders that run with them.
const SETTINGS: [(&str, &str, &[&str]); 5] = [
    ("default", "", &["tests", "examples"]),
    (
        "portable",
        "--backend gpu --portable",
        &["tests", "examples"],
    ),
    (
        "crossing_sides",
        "--only --tune-for gpu --param arrc.processor_rate=8 --param arrc.device_thread_rate=1000 \
         --param arrc.launch_microseconds=1 --param arrc.read_back_microseconds=1",
        &["tests", "examples"],
    ),
    (
        "each_pass",
        "--backend interp --each-pass",
        &[
            "tests/language",
            "tests/modules",
            "tests/prelude",
            "tests/sizes",
            "tests/uniqueness",
        ],
    ),
    (
        "as_if_large",
        "--backend gpu --tune-for gpu --param arrc.eager=1 --param arrc.sequential_width=0",
        &["tests/gpu", "tests/differentiation"],
    ),
];

/// Relative to the root.
fn programs(path: PathBuf) -> Vec<PathBuf> {
    let Ok(entries) = Path::new(ROOT).join(&path).read_dir() else {
        let is_program = path
            .extension()
            .is_some_and(|extension| extension == "fut" || extension == "ir");
        return Vec::from_iter(is_program.then_some(path));
    };
    let mut children: Vec<PathBuf> = entries
        .map(|entry| path.join(entry.unwrap().file_name()))
        .collect();
    children.sort();
    children.into_iter().flat_map(programs).collect()
}

fn test(program: &Path, options: &str) -> Result<(), Failed> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_arrc"));
    command
        .arg("test")
        .args(options.split_whitespace())
        .arg(program)
        .current_dir(ROOT)
        .env("ARRC_STRICT", "1");
    let done = command.output()?;
    let said = String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned();
    // The summary names the back ends, and with no adapter the default would leave that one out.
    if done.status.success() && (said.contains("gpu") || !options.is_empty()) {
        Ok(())
    } else {
        Err(said.into())
    }
}

fn main() {
    let mut trials = Vec::new();
    for (setting, options, folders) in SETTINGS {
        for program in folders.iter().flat_map(|folder| programs(folder.into())) {
            trials.push(Trial::test(
                format!("{setting}::{}", program.display()),
                move || test(&program, options),
            ));
        }
    }
    assert!(!trials.is_empty(), "there are no programs in {ROOT}");
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
