//! The options that several commands share.

use super::tell;
use crate::source::parse_setting;
use crate::{Backend, Error, Options, adapter};
use arrc_pipeline::{Observer, Stage, Step};
use arrc_runtime::{Hardware, Schedule};
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BackendChoice {
    /// The best adapter, or with none the interpreter
    Auto,
    /// An adapter, or an error
    Gpu,
    /// The interpreter
    Interp,
}

#[derive(Clone, Copy, ValueEnum)]
enum TuneFor {
    Gpu,
    Cpu,
}

#[derive(Args)]
#[command(next_help_heading = "Compilation")]
pub struct Flags {
    /// Where to run
    #[arg(long, value_enum, default_value = "auto")]
    pub backend: BackendChoice,
    /// Use the adapter with this number or name, as `arrc devices` lists them
    #[arg(long, env = "ARRC_DEVICE")]
    device: Option<String>,
    /// Use only what every WebGPU device has, and the schedule for real GPUs
    #[arg(long, env = "ARRC_PORTABLE", value_parser = FalseyValueParser::new())]
    portable: bool,
    /// Choose the schedule [default: by the adapter's type]
    #[arg(long, env = "ARRC_TUNE_FOR", value_enum)]
    tune_for: Option<TuneFor>,
    /// Set a `#[param(NAME)]`
    #[arg(long = "param", value_name = "NAME=N", value_parser = parse_setting)]
    parameters: Vec<(String, i64)>,
    /// Leave out the optional passes
    #[arg(long, env = "ARRC_UNOPTIMISED", value_parser = FalseyValueParser::new())]
    unoptimised: bool,
    /// Make a faulty optional pass an error, not a warning
    #[arg(long, env = "ARRC_STRICT", value_parser = FalseyValueParser::new())]
    strict: bool,
    /// Verify the program after every pass
    #[arg(long, env = "ARRC_VERIFY_EACH", value_parser = FalseyValueParser::new())]
    verify_each: bool,
    /// Print how long each pass takes
    #[arg(long)]
    timings: bool,
}

impl Flags {
    pub fn options(&self) -> Options {
        Options {
            parameters: self.parameters.iter().cloned().collect(),
            entry: None,
            schedule: self.tune_for.map(|tune_for| match tune_for {
                TuneFor::Gpu => Schedule::Gpu,
                TuneFor::Cpu => Schedule::Cpu,
            }),
            unoptimised: self.unoptimised,
            strict: self.strict,
            verify_each: self.verify_each,
        }
    }

    pub fn backend(&self) -> Result<Backend, Error> {
        if self.backend == BackendChoice::Interp {
            return Ok(Backend::Interpreter);
        }
        match adapter::open(self.device.as_deref(), self.portable) {
            Err(_) if self.backend == BackendChoice::Auto && self.device.is_none() => {
                tell("note: There is no usable GPU adapter, so this runs on the interpreter.");
                Ok(Backend::Interpreter)
            }
            device => device.map(Backend::from),
        }
    }

    /// What `run` would compile for, or with no adapter, what every device has.
    pub fn hardware(&self) -> Result<Hardware, Error> {
        match (self.portable, &self.device) {
            (true, None) => Ok(Hardware::PORTABLE),
            (_, None) => Ok(adapter::open(None, false).map_or(Hardware::PORTABLE, |device| device.hardware())),
            (portable, wanted) => adapter::open(wanted.as_deref(), portable).map(|device| device.hardware()),
        }
    }

    pub fn names_device(&self) -> bool {
        self.device.is_some()
    }

    pub fn timings(&self) -> Timings {
        Timings { print: self.timings }
    }
}

/// Seconds since it was first called.
pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

pub struct Timings {
    print: bool,
}

impl Observer for Timings {
    fn now(&self) -> f64 {
        now()
    }

    fn after(&mut self, step: &Step, _: &dyn Stage) -> ControlFlow<()> {
        if self.print {
            let (own, verify) = (step.seconds * 1e3, step.verify_seconds * 1e3);
            tell(format!("{:32} {own:9.2} ms, and {verify:7.2} to verify", step.name));
        }
        ControlFlow::Continue(())
    }
}
