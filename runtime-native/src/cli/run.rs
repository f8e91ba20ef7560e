//! `arrc run`.

use super::data;
use super::flags::{Flags, now};
use super::profile::Report;
use super::terminal::{Outcome, emit, tell};
use crate::program::print_trace;
use crate::{Options, Program, Source};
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
    /// Write the results to a file: .npy, .npz, .safetensors, .csv, .png, or else Futhark's format
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Allow a data file's numbers to be rounded or clamped to fit their type
    #[arg(long)]
    lossy: bool,
    /// Print what ran where, and each kernel's launches, time and bytes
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
        let options = Options {
            entry: Some(self.entry.clone()),
            ..self.flags.options()
        };
        let mut program = Program::observed(
            &source,
            &self.flags.backend()?,
            &options,
            &mut self.flags.timings(),
        )?;
        tell(program.warnings());
        let signature = program.signature(&self.entry)?.clone();
        let arguments = data::read_arguments(&signature, &self.arguments, self.lossy)?;
        if self.profile.is_some() {
            // Some drivers compile a kernel at its first dispatch, so the first run is not the one to time.
            program.on_trace(|_, _| ());
            program.run(&self.entry, arguments.clone()).ok();
            program.take_profile();
            program.runtime.on_captioned_trace(print_trace);
            program.runtime.time_kernels(Some(now));
        }
        let started = now();
        let results = program.run(&self.entry, arguments)?;
        let report = Report {
            seconds: now() - started,
            threads: program.runtime.threads(),
            profile: program.take_profile(),
        };
        match self.profile {
            None => {}
            Some(ProfileFormat::Table) => tell(report.table()),
            Some(ProfileFormat::Json) => tell(report.json()),
        }
        let style = if self.binary_output {
            Style::Binary
        } else {
            Style::Text
        };
        match &self.output {
            Some(path) => crate::files::write(path, &signature, &results, style, self.lossy),
            None => emit(write_results(&signature, &results, style)),
        }
    }
}
