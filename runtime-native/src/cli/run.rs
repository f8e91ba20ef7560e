//! `arrc run`.

use super::flags::{Flags, now};
use super::{Outcome, data, emit, tell};
use crate::program::Engine;
use crate::{Options, Program, Source};
use arrc_runtime::Profile;
use arrc_values::format::{Style, write_results};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Run {
    file: PathBuf,
    /// Values, data files, or types such as `[100]f32` for random values [default: standard input]
    #[arg(value_name = "ARG")]
    arguments: Vec<String>,
    /// The entry point
    #[arg(short, long, default_value = "main")]
    entry: String,
    /// Write the results in Futhark's binary format
    #[arg(short, long)]
    binary_output: bool,
    /// Write the results to a file: .npy, .npz, .csv, .png, or else Futhark's format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Allow a data file's numbers to be rounded or clamped to fit their type
    #[arg(long)]
    lossy: bool,
    /// Print each kernel's launches, time and bytes
    #[arg(long, value_enum, num_args = 0..=1, require_equals = true, default_missing_value = "table")]
    profile: Option<ProfileFormat>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ProfileFormat {
    Table,
    Json,
}

impl Run {
    pub fn run(self) -> Outcome {
        let source = Source::read(&self.file)?;
        let options = Options { entry: Some(self.entry.clone()), ..self.flags.options() };
        let mut program = Program::observed(&source, &self.flags.backend()?, &options, &mut self.flags.timings())?;
        tell(program.warnings());
        let signature = program.signature(&self.entry)?.clone();
        let arguments = data::read_arguments(&signature, &self.arguments, self.lossy)?;
        if let (Some(_), Engine::Gpu(gpu)) = (self.profile, &mut program.engine) {
            // Some drivers compile a kernel at its first dispatch, so the first run is not the one to time.
            gpu.on_trace(|_, _| ());
            pollster::block_on(gpu.run(&self.entry, arguments.clone())).ok();
            gpu.take_profile();
            gpu.time_kernels(Some(now));
        }
        let results = program.run(&self.entry, arguments)?;
        match (self.profile, &mut program.engine) {
            (None, _) => {}
            (Some(ProfileFormat::Table), Engine::Gpu(gpu)) => tell(table(&gpu.take_profile())),
            (Some(ProfileFormat::Json), Engine::Gpu(gpu)) => tell(json(&gpu.take_profile())),
            (Some(_), Engine::Interpreter(_)) => tell("note: The interpreter has no kernels to profile."),
        }
        let style = if self.binary_output { Style::Binary } else { Style::Text };
        match &self.output {
            Some(path) => crate::files::write(path, &signature, &results, style, self.lossy),
            None => emit(write_results(&signature, &results, style)),
        }
    }
}

fn table(profile: &Profile) -> String {
    let mut text = format!("{:28} {:>6} {:>9} {:>10} {:>13}\n", "kernel", "line", "launches", "ms", "bytes");
    for kernel in &profile.kernels {
        let line = kernel.location.as_ref().map_or("-".to_owned(), |location| location.line.to_string());
        let (name, launches, time, bytes) = (&kernel.name, kernel.launches, kernel.seconds * 1e3, kernel.bytes);
        text += &format!("{name:28} {line:>6} {launches:>9} {time:>10.3} {bytes:>13}  {}\n", kernel.summary);
    }
    let Profile { read_backs, read_back_bytes, peak_device_bytes, .. } = profile;
    text + &format!(
        "{read_backs} read-backs of {read_back_bytes} bytes; {peak_device_bytes} bytes on the device at most"
    )
}

fn json(profile: &Profile) -> serde_json::Value {
    let kernels = profile.kernels.iter().map(|kernel| {
        serde_json::json!({
            "name": kernel.name,
            "location": kernel.location.as_ref().map(ToString::to_string),
            "summary": kernel.summary,
            "launches": kernel.launches,
            "seconds": kernel.seconds,
            "bytes": kernel.bytes,
        })
    });
    serde_json::json!({
        "kernels": kernels.collect::<Vec<_>>(),
        "read_backs": profile.read_backs,
        "read_back_bytes": profile.read_back_bytes,
        "peak_device_bytes": profile.peak_device_bytes,
    })
}
