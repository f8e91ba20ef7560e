//! `arrc run`.

use super::data;
use super::flags::{Flags, now};
use super::profile::Report;
use super::progress::Progress;
use super::terminal::{Outcome, emit, tell, trace};
use crate::{Error, Options, Program, Source};
use arrc_values::Array;
use arrc_values::format::{Style, write_results};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A profile is of a second run, unless the first has taken this many seconds.
const LONGEST_WARM_UP: f64 = 2.0;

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
    /// Print where the time went, by source line. Ctrl-C stops the run, and prints it too
    #[arg(long, value_enum, num_args = 0..=1, require_equals = true, default_missing_value = "table")]
    profile: Option<ProfileFormat>,
    /// Write what ran when, as a trace for ui.perfetto.dev
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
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
        let mut options = Options {
            entry: Some(self.entry.clone()),
            ..self.flags.options()
        };
        let is_timed = self.profile.is_some() || self.timeline.is_some();
        (options.parameters).extend(is_timed.then(|| (arrc_pipeline::Options::PROFILE.into(), 1)));
        let progress = Progress::start(None, format!("Compiling {}", self.file.display()));
        let mut program = Program::observed(
            &source,
            &self.flags.backend()?,
            &options,
            &mut self.flags.timings(),
        )?;
        drop(progress);
        tell(program.warnings());
        let signature = program.signature(&self.entry)?.clone();
        let arguments = data::read_arguments(&signature, &self.arguments, self.lossy)?;
        program.runtime.on_captioned_trace(trace);
        let progress = Progress::start(None, format!("Running `{}`. Ctrl-C stops it", self.entry));
        let results = match is_timed {
            true => self.profiled(&mut program, arguments)?,
            false => program.run(&self.entry, arguments)?,
        };
        drop(progress);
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

    /// The profile is told however the run ends.
    fn profiled(&self, program: &mut Program, arguments: Vec<Array>) -> Result<Vec<Array>, Error> {
        static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
        let cancellation = program.cancellation();
        let interrupt = move || match IS_INTERRUPTED.swap(true, Relaxed) {
            true => std::process::exit(130),
            false => cancellation.cancel(),
        };
        // If Ctrl-C is spoken for, it does what it would have done.
        ctrlc::set_handler(interrupt).ok();
        program.runtime.time_kernels(Some(now));
        let measure = |program: &mut Program, arguments| {
            let start = now();
            let outcome = program.run(&self.entry, arguments);
            let report = Report {
                start,
                seconds: now() - start,
                threads: program.runtime.threads(),
                profile: program.take_profile(),
            };
            (outcome, report)
        };
        let (mut outcome, mut report) = measure(program, arguments.clone());
        // Some drivers compile a kernel at its first dispatch, which would be most of a short run.
        if outcome.is_ok() && report.seconds < LONGEST_WARM_UP {
            program.on_trace(|_, _| ());
            drop(outcome);
            (outcome, report) = measure(program, arguments);
        }
        match self.profile {
            None => {}
            Some(ProfileFormat::Table) => tell(report.table()),
            Some(ProfileFormat::Json) => tell(report.json()),
        }
        if let Some(path) = &self.timeline {
            crate::files::write_whole(path, report.timeline(&self.entry))?;
        }
        outcome
    }
}
