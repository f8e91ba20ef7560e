//! Gives the kernels of some programs to AMD's compiler, with no GPU, and reports what it made of them.
//!
//! Mesa's RADV stands in for the chip in `RADV_FORCE_FAMILY`. That device runs nothing, and wgpu cannot open it, so
//! this translates each kernel as wgpu would and goes to Vulkan itself. `cargo xtask vendors` sets it up.

// A tool reads files and clocks.
#![allow(clippy::disallowed_methods)]

mod driver;

use arrc::runtime::Hardware;
use arrc::{Options, Source};
use driver::{Compiled, Driver, Outcome};
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use std::path::{Path, PathBuf};

const MOST_SECONDS: f64 = 5.0;
/// What wgpu finds on such a chip.
const HARDWARE: Hardware = Hardware {
    native_i64: true,
    native_f64: true,
    subgroups: true,
    storage_buffers: 64,
    workgroup_bytes: 1 << 16,
    ..Hardware::PORTABLE
};

/// Takes programs and folders. With `--assembly`, prints each kernel's too.
fn main() -> Outcome<()> {
    let (flags, paths): (Vec<String>, Vec<String>) = std::env::args()
        .skip(1)
        .partition(|word| word == "--assembly");
    let (driver, mut count, mut faults) = (Driver::open()?, 0, 0);
    println!(
        "{:44} {:>7} {:>9} {:>6} {:>7} {:>5}",
        "kernel", "bytes", "registers", "spills", "ms", "fma"
    );
    for path in paths.iter().flat_map(|path| programs(path.as_ref())) {
        let (plan, _) = Source::read(&path)?.plan(HARDWARE, &Options::default())?;
        for kernel in &plan.kernels {
            let name = format!(
                "{}:{}",
                path.file_name().unwrap_or_default().display(),
                kernel.name
            );
            let storage = (kernel.slots.len() + kernel.vector_slots.len()) as u32;
            count += 1;
            match translate(&kernel.source).and_then(|words| driver.compile(&words, storage)) {
                Ok(compiled) => {
                    faults += usize::from(!report(&name, &compiled));
                    flags
                        .iter()
                        .for_each(|_| println!("{}\n{}", kernel.summary, compiled.assembly));
                }
                Err(reason) => {
                    faults += 1;
                    println!("{name:44} refused: {reason}");
                }
            }
        }
    }
    println!(
        "{count} kernels, of which {faults} were refused, spilled or took over {MOST_SECONDS} s."
    );
    if faults == 0 {
        Ok(())
    } else {
        Err("some kernels need attention".into())
    }
}

fn programs(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = path.read_dir() else {
        return Vec::from_iter(
            path.extension()
                .is_some_and(|extension| extension == "fut")
                .then(|| path.into()),
        );
    };
    let mut children: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    children.sort();
    children.iter().flat_map(|child| programs(child)).collect()
}

fn translate(source: &str) -> Outcome<Vec<u32>> {
    let module = naga::front::wgsl::parse_str(source)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
    let options = spv::Options {
        lang_version: (1, 5),
        bounds_check_policies: BoundsCheckPolicies {
            index: BoundsCheckPolicy::Restrict,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..Default::default()
    };
    Ok(spv::write_vec(&module, &info, &options, None)?)
}

/// Prints a kernel's line, and tells whether all is well with it.
fn report(
    name: &str,
    Compiled {
        statistics,
        assembly,
        seconds,
    }: &Compiled,
) -> bool {
    let [bytes, registers, spilled, scratch] =
        ["Code size", "VGPRs", "Spilled VGPRs", "Scratch size"]
            .map(|wanted| statistics.get(wanted).map_or("?".into(), u64::to_string));
    let share = multiply_add_share(assembly)
        .map_or(String::new(), |share| format!("{:.0}%", 100.0 * share));
    println!(
        "{name:44} {bytes:>7} {registers:>9} {spilled:>6} {:7.0} {share:>5}",
        seconds * 1e3
    );
    spilled == "0" && scratch == "0" && *seconds <= MOST_SECONDS
}

/// In the basic block that has the most multiply-adds, if that is 16 or more, their share of its instructions.
fn multiply_add_share(assembly: &str) -> Option<f64> {
    let count = |block: &str| {
        let instructions = || block.lines().filter_map(|line| line.strip_prefix('\t'));
        let is_fused = |line: &&str| {
            ["v_fma", "v_mac_f", "v_mad_f"]
                .iter()
                .any(|name| line.starts_with(name))
        };
        (
            instructions().filter(is_fused).count(),
            instructions().count(),
        )
    };
    let blocks = assembly
        .split("\nBB")
        .flat_map(|block| block.split_inclusive("s_cbranch"));
    blocks
        .map(count)
        .max()
        .filter(|(fused, _)| *fused >= 16)
        .map(|(fused, all)| fused as f64 / all as f64)
}
