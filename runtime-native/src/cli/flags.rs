//! The options that several commands share.

use super::terminal::tell;
use crate::adapter::Search;
use crate::source::{parse_setting, read_tuning};
use crate::{Backend, Error, Options, adapter};
use arrc_pipeline::{Observer, Route, Stage, Step};
use arrc_runtime::{Device, Hardware, Schedule};
use clap::builder::FalseyValueParser;
use clap::{Args, ValueEnum};
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Instant;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum BackendChoice {
    /// Each part where it is fastest: on the processor, or on a GPU if there is one
    Auto,
    /// Machine code, with threads and vectors
    Cpu,
    /// Every parallel operation on an adapter, or an error
    Gpu,
    /// The interpreter
    Interp,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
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
    /// How many threads the processor uses [default: one for each core]
    #[arg(long, env = "ARRC_THREADS", value_name = "N")]
    threads: Option<std::num::NonZeroUsize>,
    /// Choose the schedule. With `gpu`, any adapter counts as hardware [default: by the adapter's type]
    #[arg(long, env = "ARRC_TUNE_FOR", value_enum)]
    tune_for: Option<TuneFor>,
    /// Set a `#[param(NAME)]`
    #[arg(long = "param", value_name = "NAME=N", value_parser = parse_setting)]
    parameters: Vec<(String, i64)>,
    /// Fail at the first operation or derivative that gives a NaN or an infinity
    #[arg(long, env = "ARRC_DEBUG_NANS", value_parser = FalseyValueParser::new())]
    debug_nans: bool,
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
        // Whoever asks for a device does not mind the time that it takes to open.
        let is_told = self.tune_for == Some(TuneFor::Gpu) || self.device.is_some();
        Options {
            parameters: is_told
                .then(free_start)
                .into_iter()
                .chain(
                    self.debug_nans
                        .then(|| (arrc_pipeline::Options::DEBUG_NANS.into(), 1)),
                )
                .chain(self.parameters.iter().cloned())
                .collect(),
            threads: self.threads,
            // A damaged cache is as good as none.
            measured: crate::cache::costs_file()
                .and_then(|file| read_tuning(&file).ok())
                .unwrap_or_default(),
            probes: false,
            derivations: Vec::new(),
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

    /// For a program that will be called many times, so that opening a device costs next to nothing.
    pub fn options_for_many_calls(&self) -> Options {
        let options = self.options();
        Options {
            parameters: [free_start()]
                .into_iter()
                .chain(options.parameters)
                .collect(),
            ..options
        }
    }

    pub fn backend(&self) -> Result<Backend, Error> {
        let (portable, takes_software) = (self.portable, self.tune_for == Some(TuneFor::Gpu));
        match self.backend {
            BackendChoice::Interp => Ok(Backend::Interpreter),
            BackendChoice::Cpu => Ok(Backend::Cpu),
            BackendChoice::Gpu => self.open().map(Backend::from),
            BackendChoice::Auto if self.device.is_some() => self.open().map(Backend::placed_with),
            BackendChoice::Auto => Ok(Backend::Auto(
                Search {
                    portable,
                    takes_software,
                    ..Search::default()
                }
                .into(),
            )),
        }
    }

    pub fn open(&self) -> Result<Device, Error> {
        adapter::open(self.device.as_deref(), self.portable)
    }

    /// The route that `run` would take.
    pub fn route(&self) -> Result<Route, Error> {
        Ok(match self.backend {
            BackendChoice::Interp => Route::Interpreter,
            BackendChoice::Gpu => Route::Device,
            BackendChoice::Auto
                if matches!(self.backend()?.target(), arrc_api::Target::Placed(_)) =>
            {
                Route::Placed
            }
            BackendChoice::Auto | BackendChoice::Cpu => Route::Processor,
        })
    }

    /// What `run` would compile for, or with no adapter, what every device has.
    pub fn hardware(&self) -> Result<Hardware, Error> {
        match (self.portable, &self.device) {
            (true, None) => Ok(Hardware::PORTABLE),
            (_, None) => {
                Ok(adapter::open(None, false)
                    .map_or(Hardware::PORTABLE, |device| device.hardware()))
            }
            (portable, wanted) => {
                adapter::open(wanted.as_deref(), portable).map(|device| device.hardware())
            }
        }
    }

    pub fn names_device(&self) -> bool {
        self.device.is_some()
    }

    pub fn timings(&self) -> Timings {
        Timings {
            print: self.timings,
        }
    }
}

fn free_start() -> (String, i64) {
    ("arrc.start_microseconds".into(), 0)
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
            tell(format!(
                "{:32} {own:9.2} ms, and {verify:7.2} to verify",
                step.name
            ));
        }
        ControlFlow::Continue(())
    }
}
