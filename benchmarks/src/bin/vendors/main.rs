//! Gives the kernels of some programs to AMD's compiler, DXC and FXC, with no GPU, and reports what they made of them.
//!
//! Mesa's RADV stands in for the chip in `RADV_FORCE_FAMILY`. That device runs nothing, and wgpu cannot open it, so
//! this translates each kernel as wgpu would and goes to Vulkan itself. `cargo xtask vendors` sets it all up.

// A tool reads files and clocks.
#![allow(clippy::disallowed_methods)]

mod direct3d;
mod driver;

use arrc::runtime::Hardware;
use arrc::{Options, Source};
use clap::Parser;
use direct3d::Direct3d;
use driver::{Compiled, Driver, Outcome};
use naga::Module;
use naga::back::{hlsl::ShaderModel, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use std::path::{Path, PathBuf};

const MOST_SECONDS: f64 = 5.0;

#[derive(Parser)]
#[command(bin_name = "cargo xtask vendors")]
struct Arguments {
    /// Programs and folders
    #[arg(default_values = ["tests/gpu", "benchmarks/programs"])]
    paths: Vec<PathBuf>,
    /// The compilers to ask
    #[arg(long, value_enum, value_delimiter = ',', default_values = ["amd", "dxc", "fxc"])]
    only: Vec<Vendor>,
    /// Print each kernel's assembly, or its HLSL
    #[arg(long)]
    assembly: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Vendor {
    Amd,
    Dxc,
    Fxc,
}

/// Compiles a kernel that has this many storage bindings.
type Compiler = Box<dyn FnMut(&Module, &ModuleInfo, u32) -> Outcome<Compiled>>;

impl Vendor {
    /// What wgpu finds on a device with this compiler.
    fn hardware(self) -> Hardware {
        let is_modern = !matches!(self, Self::Fxc);
        Hardware {
            native_i64: is_modern,
            native_f64: matches!(self, Self::Amd),
            subgroups: is_modern,
            storage_buffers: 64,
            workgroup_bytes: if matches!(self, Self::Amd) {
                1 << 16
            } else {
                1 << 15
            },
            ..Hardware::PORTABLE
        }
    }

    fn open(self) -> Outcome<Compiler> {
        let mut direct3d = match self {
            Self::Amd => {
                let driver = Driver::open()?;
                return Ok(Box::new(move |module, info, storage| {
                    driver.compile(&spirv(module, info)?, storage)
                }));
            }
            Self::Dxc => Direct3d::open("dxc", ShaderModel::V6_0)?,
            Self::Fxc => Direct3d::open("fxc", ShaderModel::V5_1)?,
        };
        Ok(Box::new(move |module, info, _| {
            direct3d.compile(module, info)
        }))
    }
}

fn main() -> Outcome<()> {
    let arguments = Arguments::parse();
    let mut faults = 0;
    for &vendor in &arguments.only {
        faults += survey(vendor, &arguments)?;
    }
    match faults {
        0 => Ok(()),
        _ => Err("some kernels need attention".into()),
    }
}

/// Prints a line for each kernel, and gives the number that need attention.
fn survey(vendor: Vendor, arguments: &Arguments) -> Outcome<usize> {
    let (mut compiler, mut count, mut faults) = (vendor.open()?, 0, 0);
    let heading = format!("kernel, for {vendor:?}");
    println!(
        "{heading:44} {:>7} {:>9} {:>6} {:>7} {:>5}",
        "bytes", "registers", "spills", "ms", "fma"
    );
    for path in arguments.paths.iter().flat_map(|path| programs(path)) {
        let (plan, _) = Source::read(&path)?.plan(vendor.hardware(), &Options::default())?;
        for kernel in &plan.kernels {
            let name = format!(
                "{}:{}",
                path.file_name().unwrap_or_default().display(),
                kernel.name
            );
            let storage = (kernel.slots.len() + kernel.vector_slots.len()) as u32;
            let module = naga::front::wgsl::parse_str(&kernel.source)?;
            let info =
                Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
            count += 1;
            match compiler(&module, &info, storage) {
                Ok(compiled) => {
                    faults += usize::from(!report(&name, &compiled));
                    if arguments.assembly {
                        println!("{}\n{}", kernel.summary, compiled.assembly);
                    }
                }
                Err(reason) => {
                    faults += 1;
                    println!("{name:44} {reason}");
                }
            }
        }
    }
    println!(
        "{count} kernels, of which {faults} were refused, spilled or took over {MOST_SECONDS} s.\n"
    );
    Ok(faults)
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

fn spirv(module: &Module, info: &ModuleInfo) -> Outcome<Vec<u32>> {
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
    Ok(spv::write_vec(module, info, &options, None)?)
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
            .map(|wanted| statistics.get(wanted).map_or("-".into(), u64::to_string));
    let share = multiply_add_share(assembly)
        .map_or(String::new(), |share| format!("{:.0}%", 100.0 * share));
    println!(
        "{name:44} {bytes:>7} {registers:>9} {spilled:>6} {:7.0} {share:>5}",
        seconds * 1e3
    );
    [spilled, scratch]
        .iter()
        .all(|count| ["0", "-"].contains(&count.as_str()))
        && *seconds <= MOST_SECONDS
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
