//! A loaded program, which is what a context holds.

use crate::config::{Built, Config};
use crate::log::Log;
use crate::scalars::ScalarCall;
use arrc_interface::{Abstraction, Entry, Interface, Recorder};
use arrc_runtime::{Device, Finder, Plan, Processor, Program};
use arrc_values::{Failure, FailureKind};
use std::sync::LazyLock;
use std::time::Instant;

pub type Fallible<T = ()> = Result<T, Failure>;

pub struct Session {
    pub program: Program,
    pub interface: Interface,
    pub splits_tuples: bool,
    /// For each entry point that can be called so.
    pub scalar_calls: Vec<Option<ScalarCall>>,
    pub recorder: Recorder,
    pub log: Log,
    pub logs: bool,
}

pub fn misuse(message: impl std::fmt::Display) -> Failure {
    Failure::new(FailureKind::Usage, message.to_string())
}

/// Seconds since it was first called.
pub fn now() -> f64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_secs_f64()
}

/// The adapter that Futhark's form of a name picks, or with none the best.
fn open(wanted: Option<&str>) -> Fallible<Device> {
    let adapter = arrc_adapters::find(wanted.map(|name| name.strip_prefix('#').unwrap_or(name)));
    let missing = || {
        let message = match wanted {
            Some(wanted) => format!("No adapter matches `{wanted}`."),
            None => "The program was built for a GPU, and there is no adapter.".into(),
        };
        Failure::new(FailureKind::Device, message)
    };
    arrc_adapters::open(&adapter.ok_or_else(missing)?, false)
}

fn load(mut plan: Plan, config: &Config) -> Fallible<Program> {
    let mut processor = Processor::default();
    processor.threads = config.threads;
    let wanted = config.device.as_deref();
    if wanted.is_some() {
        // It is open already.
        plan.tune("arrc.start_microseconds", 0);
    }
    (config.tuning.iter()).for_each(|(name, value)| plan.tune(name, *value));
    if plan.hardware.is_some() {
        return Program::with_device(&open(wanted)?, plan, processor);
    }
    let nests = plan.placement.as_mut().and_then(|own| own.device.take());
    let finder: Option<Finder> = match nests {
        Some(nests) if wanted.is_some() => {
            let device = open(wanted)?;
            Some(Box::new(|| Some((device, *nests))))
        }
        Some(nests) if arrc_adapters::may_have_hardware() => Some(Box::new(|| {
            Some((arrc_adapters::open_best(false, false)?, *nests))
        })),
        _ => None,
    };
    Program::on_processor(plan, processor, finder)
}

impl Session {
    pub fn new(config: &Config, log: Log) -> Fallible<Self> {
        let (built, started) = (config.built, now());
        let foreign = || misuse("The C file and libarrc_c come from different versions of arrc.");
        if built.version != Built::VERSION {
            return Err(foreign());
        }
        let mut program = load(Plan::from_json(&built.plan()).map_err(misuse)?, config)?;
        let interface = Interface::new(program.entries(), Abstraction::Revealed);
        if interface.fingerprint() != built.fingerprint {
            return Err(foreign());
        }
        let traces = log.clone();
        program.on_captioned_trace(move |caption, leaves| traces.line(caption.line(leaves)));
        program.time_kernels(config.profiles.then_some(now));
        if config.logs {
            let (time, threads) = ((now() - started) * 1e3, program.threads().unwrap_or(1));
            log.line(format_args!(
                "Loaded the program in {time:.1} ms, for {threads} threads."
            ));
        }
        let mut recorder = Recorder::default();
        recorder.is_enabled = config.profiles;
        let splits_tuples = built.splits_tuples != 0;
        let scalar_call = |(position, entry): (usize, &Entry)| {
            let is_plain = !config.logs && !config.profiles && program.runs_alone(position);
            let call = ScalarCall::of(&interface, &entry.inputs, entry.outputs(splits_tuples));
            call.filter(|_| is_plain)
        };
        Ok(Self {
            scalar_calls: interface
                .entries
                .iter()
                .enumerate()
                .map(scalar_call)
                .collect(),
            program,
            interface,
            splits_tuples,
            recorder,
            log,
            logs: config.logs,
        })
    }
}
