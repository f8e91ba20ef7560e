//! `arrc build`.

use super::flags::{BackendChoice, Flags};
use super::terminal::{Outcome, emit, tell};
use crate::bindings::c::{Tuples, library};
use crate::{Error, Source, Target};
use arrc_api::Route;
use arrc_runtime::Hardware;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Build {
    #[arg(required_unless_present = "link_flags")]
    file: Option<PathBuf>,
    /// What to write. The kernels run on every WebGPU device, unless `--device` names one to build for
    #[arg(long, value_enum, required_unless_present = "link_flags")]
    target: Option<Target>,
    /// The folder to write into
    #[arg(
        short,
        long,
        value_name = "DIR",
        required_unless_present = "link_flags"
    )]
    output: Option<PathBuf>,
    /// For C, give a tuple as an out-parameter for each component, as Futhark did up to 0.25
    #[arg(long)]
    split_tuples: bool,
    /// Print what a C program needs on its link line, and build nothing
    #[arg(long, conflicts_with_all = ["file", "output"])]
    link_flags: bool,
    #[command(flatten)]
    flags: Flags,
}

impl Build {
    pub fn run(self) -> Outcome {
        let (Some(file), Some(target), Some(folder)) = (&self.file, self.target, &self.output)
        else {
            return emit(library::link_flags(|news| tell(news))? + "\n");
        };
        let tuples = match (self.split_tuples, target) {
            (false, _) => Tuples::Whole,
            (true, Target::C) => Tuples::Split,
            (true, _) => return Err(Error::usage("Only `--target c` can split tuples.")),
        };
        let source = Source::read(file)?;
        let hardware = if self.flags.names_device() {
            self.flags.hardware()?
        } else {
            Hardware::PORTABLE
        };
        let route = match (self.flags.backend, target) {
            (BackendChoice::Auto, target) => target.route(),
            (BackendChoice::Cpu, Target::Wgsl) => {
                return Err(Error::usage(
                    "`--target wgsl` has no code for the processor.",
                ));
            }
            (BackendChoice::Cpu, _) => Route::Processor,
            (BackendChoice::Gpu | BackendChoice::Interp, _) => Route::Device,
        };
        let (mut options, mut timings) =
            (target.options(self.flags.options()), self.flags.timings());
        // The plan may run on another machine.
        options.measured.clear();
        let compiled = source.compile(hardware, &options, &mut timings, |compiler, file| {
            arrc_api::build(compiler, file, route)
        })?;
        tell(&compiled.warnings);
        crate::bindings::write(file, &compiled.output, (target, tuples), folder)
    }
}
