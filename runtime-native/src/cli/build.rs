//! `arrc build`.

use super::flags::Flags;
use super::{Outcome, data::write_file, tell};
use crate::{Error, Source, Status};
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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    /// A `.wgsl` file for each kernel, and the host plan
    Wgsl,
    /// A Rust module with a function for each entry point
    Rust,
    /// An ES module with TypeScript types
    Web,
}

impl Build {
    pub fn run(self) -> Outcome {
        let source = Source::read(&self.file)?;
        let hardware = if self.flags.names_device() { self.flags.hardware()? } else { Hardware::PORTABLE };
        let (options, mut timings) = (self.flags.options(), self.flags.timings());
        let compiled = source.compile(hardware, &options, &mut timings, |compiler, file| compiler.plan(file))?;
        tell(&compiled.warnings);
        let plan = compiled.output;
        let files: Vec<(String, String)> = match self.target {
            Target::Wgsl => {
                let kernels =
                    plan.kernels.iter().map(|kernel| (format!("{}.wgsl", kernel.name), kernel.source.clone()));
                kernels.chain([("plan.json".into(), plan.to_json()), ("plan.txt".into(), plan.to_string())]).collect()
            }
            Target::Rust | Target::Web => {
                return Err(Error::new(Status::Unsupported, "This target is not available yet. Use `--target wgsl`."));
            }
        };
        std::fs::create_dir_all(&self.output).map_err(|reason| Error::file("create", &self.output, reason))?;
        files.into_iter().try_for_each(|(name, text)| write_file(&self.output.join(name), text))
    }
}
