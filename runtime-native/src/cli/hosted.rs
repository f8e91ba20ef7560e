//! The command line's options, back ends and reports, for a package that runs programs inside another language.

use super::flags::{Flags, now};
use super::profile::Report;
use crate::{Error, Options, Source};
use arrc_api::{Cancellation, Derivation, Diagnostic, Processor, Program, Target, Value};
use arrc_pipeline::{
    Compilation, Compiler, Explainer, Hardware, Loader, Note, Observer, Route, SourceMap, Stage,
    Step,
};
use arrc_values::Failure;
use clap::{Args, FromArgMatches};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

pub use crate::files::{read_named, write_named};

/// Compiles programs that share one back end, and so can take each other's values.
pub struct Host {
    options: Options,
    target: Target,
}

pub struct Job {
    pub source: Source,
    /// The files that it may import, by their paths. With `None`, they are read from disk.
    pub imports: Option<BTreeMap<String, String>>,
    /// Compile only this entry point, or these derivatives of it, each of the one before.
    pub entry: Option<String>,
    pub derivations: Vec<Derivation>,
    /// Have the processor's code tell a [`profile`] which line it is at.
    pub is_timed: bool,
}

pub struct Hosted {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    pub sources: SourceMap,
}

/// Ends a compilation after the pass in which the switch is thrown.
struct Stoppable<'a>(&'a Cancellation);

impl Observer for Stoppable<'_> {
    fn after(&mut self, _: &Step, _: &dyn Stage) -> ControlFlow<()> {
        match self.0.poll() {
            Ok(()) => ControlFlow::Continue(()),
            Err(_) => ControlFlow::Break(()),
        }
    }
}

impl Host {
    /// Takes the options that the commands share, such as `--backend=cpu`, and reads their environment variables.
    pub fn new(words: &[String]) -> Result<Self, Error> {
        let grammar = Flags::augment_args(clap::Command::new("arrc").no_binary_name(true));
        let flags = grammar
            .try_get_matches_from(words)
            .and_then(|matches| Flags::from_arg_matches(&matches))
            .map_err(|error| {
                let text = error.to_string();
                let complaint = text.split("\n\n").next().unwrap_or_default();
                Error::usage(complaint.trim_start_matches("error: "))
            })?;
        Ok(Self {
            options: flags.options_for_many_calls(),
            target: flags.backend()?.target(),
        })
    }

    pub fn may_use_device(&self) -> bool {
        matches!(self.target, Target::Device(..) | Target::Placed(_))
    }

    pub fn compile(&self, job: &Job, switch: &Cancellation) -> Result<Hosted, Error> {
        let (mut processor, mut warnings) = (Processor::default(), Vec::new());
        processor.threads = self.options.threads;
        let (program, sources) = self.drive(job, &mut Stoppable(switch), |compiler, file| {
            let compilation = arrc_api::compile(compiler, file, &self.target, processor);
            warnings.clone_from(&compilation.diagnostics);
            compilation
        })?;
        Ok(Hosted {
            program,
            warnings,
            sources,
        })
    }

    /// What becomes of each line on this back end.
    pub fn explain(&self, job: &Job) -> Result<(Vec<Note>, SourceMap), Error> {
        let route = match self.target {
            Target::Interpreter => Route::Interpreter,
            Target::Processor => Route::Processor,
            Target::Device(..) => Route::Device,
            Target::Placed(_) => Route::Placed,
        };
        let mut explainer = Explainer::default();
        let ((_, nests), sources) = self.drive(job, &mut explainer, |compiler, file| {
            compiler.compile(file, route)
        })?;
        if let (Route::Placed, Some(nests)) = (route, &nests) {
            // If the device's passes refuse the nests, the processor has them all.
            (self.drive(job, &mut explainer, |compiler, _| compiler.nests(nests))).ok();
        }
        Ok((explainer.notes(), sources))
    }

    fn drive<T: Send>(
        &self,
        job: &Job,
        observer: &mut (dyn Observer + Send),
        goal: impl FnOnce(Compiler, &arrc_pipeline::Source) -> Compilation<T> + Send,
    ) -> Result<(T, SourceMap), Error> {
        let mut options = Options {
            entry: job.entry.clone(),
            derivations: job.derivations.clone(),
            ..self.options.clone()
        };
        let timing = (arrc_pipeline::Options::PROFILE.into(), 1);
        options.parameters.extend(job.is_timed.then_some(timing));
        let hardware = match &self.target {
            Target::Device(device, _) => device.hardware(),
            _ => Hardware::PORTABLE,
        };
        let compiled = job
            .source
            .compile(hardware, &options, observer, |compiler, file| {
                let bundled = job.imports.as_ref().map(|own| own as &dyn Loader);
                let compiler = Compiler {
                    loader: bundled.unwrap_or(compiler.loader),
                    options: compiler.options,
                    observer: compiler.observer,
                };
                goal(compiler, file)
            })?;
        Ok((compiled.output, compiled.sources))
    }
}

/// A source's name, its text, and the settings of its `.tuning` file.
pub fn parts(source: Source) -> (String, String, BTreeMap<String, i64>) {
    (source.file.name, source.file.text, source.tuning)
}

/// Times one call, and gives what `arrc run --profile=json` prints.
pub fn profile(program: &mut Program, entry: &str, arguments: &[Value]) -> Result<String, Failure> {
    program.take_profile();
    program.time_kernels(Some(now));
    let started = now();
    let outcome = pollster::block_on(program.call(entry, arguments));
    let report = Report {
        start: started,
        seconds: now() - started,
        threads: program.threads(),
        profile: program.take_profile(),
    };
    program.time_kernels(None);
    outcome.map(|_| report.json().to_string())
}
