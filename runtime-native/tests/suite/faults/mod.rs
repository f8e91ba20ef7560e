//! A driver that drops work, loses its device or runs out of memory cannot make arrc lie or crash.

#![cfg(target_os = "linux")]

use crate::DEVICE;
use crate::command_line::{Folder, Ran};
use std::process::Command;
use std::sync::LazyLock;

const STEPS: &str = "
-- ==
-- input { 300i64 } output { 301i64 }
def main (n: i64) = (loop xs = opaque (iota 5000) for _i < n do tabulate 5000 (\\i -> xs[(i + 1) % 5000]))[1]";
/// Arrays of 100, 110 and 120 MB, of which each is done with before the next.
const GROWING: &str = "
def main n = loop total = 0 for i < 3 do total + i64.u32 (opaque (replicate (n + i * n / 10) 1u32))[total % 2]";

/// The folder with the faulty loader, and the real loader's path.
static LOADERS: LazyLock<(String, String)> = LazyLock::new(|| {
    LazyLock::force(&DEVICE);
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let line = maps
        .lines()
        .find(|line| line.contains("/libvulkan.so"))
        .expect("the adapter is Vulkan's");
    let folder = concat!(env!("CARGO_TARGET_TMPDIR"), "/faulty-loader");
    std::fs::create_dir_all(folder).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args([
        "--edition=2024",
        "--crate-type=cdylib",
        "-o",
        &format!("{folder}/libvulkan.so.1"),
    ]);
    assert!(
        rustc
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/suite/faults/loader.rs"
            ))
            .status()
            .unwrap()
            .success()
    );
    (folder.into(), line[line.find('/').unwrap()..].into())
});

fn with_fault(fault: &str, line: &str) -> Ran {
    let folder = Folder::with(
        &[
            ("steps.fut", STEPS),
            ("again.fut", STEPS),
            ("growing.fut", GROWING),
        ]
        .map(|(name, text)| (name, text.as_bytes())),
    );
    let ran = folder.arrc_with(
        line,
        "",
        &[
            ("FAULT", fault),
            ("LD_LIBRARY_PATH", &LOADERS.0),
            ("LOADER", &LOADERS.1),
        ],
    );
    assert!(
        ran.said.contains("the fault struck") && !ran.said.contains("panic"),
        "{fault}: {ran:?}"
    );
    ran
}

/// The program makes three submissions, and waits once.
const FAULTS: [&str; 6] = ["drop 1", "drop 2", "drop 3", "lose 1", "lose 3", "wait 1"];

#[test]
fn lost_work_is_reported() {
    for fault in FAULTS {
        with_fault(fault, "run --backend gpu steps.fut 300").ends(4, "The device was lost");
    }
}

#[test]
fn the_next_call_has_a_new_device() {
    for fault in ["drop 2", "lose 2", "wait 1"] {
        let ran = with_fault(fault, "test --backend gpu --jobs 1 steps.fut again.fut");
        ran.ends(1, "The device was lost");
        ran.ends(1, "1/2 programs passed");
    }
}

#[test]
fn under_auto_the_processor_finishes_the_call() {
    let costs = "--param arrc.start_microseconds=0 --param arrc.processor_rate=1";
    for fault in ["drop 2", "lose 2", "wait 1"] {
        with_fault(
            fault,
            &format!("run --backend auto --tune-for gpu {costs} steps.fut 300"),
        )
        .gives("301i64");
    }
}

#[test]
fn idle_buffers_are_freed_before_memory_is_said_to_be_short() {
    with_fault("memory 300", "run --backend gpu growing.fut 25000000").gives("3i64");
    with_fault("memory 100", "run --backend gpu growing.fut 25000000").ends(4, "out of memory");
}
