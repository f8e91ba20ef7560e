//! `arrc build`.

use super::flags::{BackendChoice, Flags};
use super::terminal::{Outcome, tell};
use crate::{Error, Source, Target};
use arrc_api::Route;
use arrc_runtime::Hardware;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Build {
    file: PathBuf,
    /// What to write. The kernels run on every WebGPU device, unless `--device` names one to build for
    #[arg(long, value_enum)]
    target: Target,
    /// The folder to write into
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    flags: Flags,
}

impl Build {
    pub fn run(self) -> Outcome {
        let source = Source::read(&self.file)?;
        let hardware = if self.flags.names_device() {
            self.flags.hardware()?
        } else {
            Hardware::PORTABLE
        };
        let route = match (self.flags.backend, self.target) {
            (BackendChoice::Auto, target) => target.route(),
            (BackendChoice::Cpu, Target::Rust) => Route::Processor,
            (BackendChoice::Cpu, _) => {
                return Err(Error::usage(
                    "Only `--target rust` has code for the processor.",
                ));
            }
            (BackendChoice::Gpu | BackendChoice::Interp, _) => Route::Device,
        };
        let (options, mut timings) = (self.flags.options(), self.flags.timings());
        let compiled = source.compile(hardware, &options, &mut timings, |compiler, file| {
            arrc_api::build(compiler, file, route)
        })?;
        tell(&compiled.warnings);
        crate::bindings::write(&self.file, &compiled.output, self.target, &self.output)
    }
}
