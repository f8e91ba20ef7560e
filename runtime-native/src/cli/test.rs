//! `arrc test`.

use super::blocks::{Case, Data, Expected, Specification, programs};
use super::compare::{Leniency, failed};
use super::flags::Flags;
use super::progress::Progress;
use super::terminal::{Outcome, emit, tell, trace};
use crate::stack::with_deep_stack;
use crate::{Backend, Error, Options, Program, Source, Status};
use arrc_pipeline::{Evaluate, Observer, Stage, Step};
use arrc_values::format::{Style, read_results};
use arrc_values::{Array, Signature};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// With `--backend auto`, each case runs on the interpreter, as `arrc run` would run it, and wholly on an
/// adapter if there is one.
#[derive(clap::Args)]
pub struct Test {
    /// Programs, or folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run only this entry point's cases
    #[arg(short, long)]
    entry: Option<String>,
    /// Leave out programs and cases with this tag
    #[arg(long, value_name = "TAG")]
    exclude: Vec<String>,
    /// How many programs to test at once [default: one for each core]
    #[arg(short, long)]
    jobs: Option<std::num::NonZeroUsize>,
    /// Also evaluate the program after every pass, and name the first that changes a result
    #[arg(long)]
    each_pass: bool,
    /// With `--backend auto`, leave out the runs on the interpreter and wholly on an adapter
    #[arg(long)]
    only: bool,
    /// Write the interpreter's results to the files that `output @ FILE` names
    #[arg(long)]
    record: bool,
    #[command(flatten)]
    leniency: Leniency,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Default)]
struct Tally {
    next: AtomicUsize,
    failed: AtomicUsize,
    disabled: AtomicUsize,
    cases: AtomicUsize,
    properties: AtomicUsize,
}

/// Keeps the program after each pass that the reference evaluator can run.
struct EachPass(Vec<(String, Box<dyn Evaluate>)>);

impl Observer for EachPass {
    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        self.0.extend(
            program
                .evaluable()
                .map(|program| (step.name.clone(), program)),
        );
        ControlFlow::Continue(())
    }
}

impl Test {
    pub fn run(self) -> Outcome {
        let files = programs(&self.paths)?;
        if files.is_empty() {
            return Err(Error::usage("There are no programs to test."));
        }
        let backends = match self.flags.backend()? {
            auto @ Backend::Auto(_) if !self.only => [Backend::Interpreter, auto]
                .into_iter()
                .chain(self.flags.open().map(Backend::from))
                .collect(),
            only => vec![only],
        };
        let progress = Progress::start(Some(files.len()), "");
        let tally = Tally::default();
        let work = || {
            while let Some(file) = files.get(tally.next.fetch_add(1, Relaxed)) {
                progress.say(file.display().to_string());
                if let Err(error) = self.program(file, &backends, &tally) {
                    tally.failed.fetch_add(1, Relaxed);
                    let _ = emit(format!("FAILED {}\n{error}\n\n", file.display()));
                }
                progress.step();
            }
        };
        let jobs = self
            .jobs
            .or(std::thread::available_parallelism().ok())
            .map_or(1, usize::from);
        std::thread::scope(|scope| {
            (0..jobs.min(files.len())).for_each(|_| drop(scope.spawn(work)))
        });
        drop(progress);

        let [failures, disabled, cases, properties] =
            [tally.failed, tally.disabled, tally.cases, tally.properties]
                .map(AtomicUsize::into_inner);
        let (total, names) = (
            files.len() - disabled,
            backends.iter().map(Backend::name).collect::<Vec<_>>(),
        );
        emit(format!(
            "{}/{total} programs passed, in {cases} runs on {}.\n",
            total - failures,
            names.join(", ")
        ))?;
        for (count, what) in [
            (disabled, "programs, by their tags"),
            (properties, "properties"),
        ] {
            if count > 0 {
                tell(format!("note: Left out {count} {what}."));
            }
        }
        if failures == 0 {
            Ok(())
        } else {
            Err(Error::new(
                Status::Invalid,
                format!("{failures} of {total} failed."),
            ))
        }
    }

    fn program(&self, file: &Path, backends: &[Backend], tally: &Tally) -> Outcome {
        let source = Source::read(file)?;
        let specification = Specification::parse(file, source.text())?;
        if specification.is_disabled(&self.exclude) {
            tally.disabled.fetch_add(1, Relaxed);
            return Ok(());
        }
        tally
            .properties
            .fetch_add(specification.properties, Relaxed);
        let options = self.flags.options();
        if let Some(pattern) = &specification.error {
            return self.leniency.error(
                Program::compile(&source, &Backend::Interpreter, &options),
                Status::Invalid,
                pattern,
            );
        }
        let mut reference = Reference {
            source: &source,
            options: &options,
            program: None,
        };
        for (position, backend) in backends.iter().enumerate() {
            let tag = format!(
                "no_{}",
                if matches!(backend, Backend::Auto(_)) {
                    "cpu"
                } else {
                    backend.name()
                }
            );
            if specification.tags.contains(&tag) {
                continue;
            }
            let mut stages = EachPass(Vec::new());
            let observer: &mut (dyn Observer + Send) =
                if self.each_pass { &mut stages } else { &mut () };
            let compiled = Program::observed(&source, backend, &options, observer);
            let mut program =
                compiled.map_err(|error| failed(format!("on {}:\n{error}", backend.name())))?;
            program.runtime.on_captioned_trace(trace);
            if position + 1 == backends.len() {
                specification
                    .warnings
                    .iter()
                    .try_for_each(|pattern| self.leniency.message(pattern, program.warnings()))?;
            }
            let stages = stages
                .0
                .iter()
                .map(|(pass, stage)| (format!("after {pass}"), Some(&**stage)));
            let runners: Vec<_> = stages
                .chain([(format!("on {}", backend.name()), None)])
                .collect();
            let wanted = |case: &&Case| {
                let left_out = ["notest", "disable", &tag]
                    .into_iter()
                    .chain(self.exclude.iter().map(String::as_str));
                !left_out
                    .chain(matches!(backend, Backend::Interpreter).then_some("compiled"))
                    .any(|tag| case.has(tag))
                    && self.entry.as_ref().is_none_or(|entry| *entry == case.entry)
            };
            for case in specification.cases.iter().filter(wanted) {
                tally.cases.fetch_add(1, Relaxed);
                let mut automatic = None;
                for &(ref place, stage) in &runners {
                    self.case(
                        case,
                        &mut Runner {
                            program: &mut program,
                            stage,
                        },
                        &mut reference,
                        &mut automatic,
                    )
                    .map_err(|error| {
                        failed(format!(
                            "entry {}, data set {}, {place}:\n{error}",
                            case.entry, case.name
                        ))
                    })?;
                }
            }
        }
        Ok(())
    }

    fn case(
        &self,
        case: &Case,
        runner: &mut Runner,
        reference: &mut Reference,
        automatic: &mut Option<Vec<Array>>,
    ) -> Outcome {
        let signature = runner.program.signature(&case.entry)?.clone();
        let arguments = case.arguments(runner.program)?;
        let expected = match &case.expected {
            Expected::Success => return runner.run(&case.entry, arguments).map(drop),
            Expected::Failure(pattern) => {
                return self.leniency.error(
                    runner.run(&case.entry, arguments),
                    Status::Failed,
                    pattern,
                );
            }
            Expected::Auto => match automatic {
                Some(known) => known.clone(),
                None => automatic
                    .insert(reference.run(case, arguments.clone())?)
                    .clone(),
            },
            Expected::Values(Data::File(path)) if self.record => {
                let results = reference.run(case, arguments.clone())?;
                record(path, &signature, &results).map(|()| results)?
            }
            Expected::Values(data) => read_results(&signature, &data.bytes()?)?,
        };
        self.leniency
            .values(&signature, &runner.run(&case.entry, arguments)?, &expected)
    }
}

/// A compiled program, or an earlier stage of it.
struct Runner<'a> {
    program: &'a mut Program,
    stage: Option<&'a dyn Evaluate>,
}

impl Runner<'_> {
    fn run(&mut self, entry: &str, arguments: Vec<Array>) -> Result<Vec<Array>, Error> {
        let Some(stage) = self.stage else {
            return self.program.run(entry, arguments);
        };
        with_deep_stack(|| stage.call(entry, &arguments))?
            .map_err(|failure| self.program.explain(failure))
    }
}

/// The program on the interpreter without optimisation, compiled when first needed.
struct Reference<'a> {
    source: &'a Source,
    options: &'a Options,
    program: Option<Program>,
}

impl Reference<'_> {
    fn run(&mut self, case: &Case, arguments: Vec<Array>) -> Result<Vec<Array>, Error> {
        let options = Options {
            unoptimised: true,
            ..self.options.clone()
        };
        let program = match &mut self.program {
            Some(program) => program,
            none => none.insert(Program::compile(
                self.source,
                &Backend::Interpreter,
                &options,
            )?),
        };
        program.run(&case.entry, arguments)
    }
}

/// Small results are written as text, for people to review.
fn record(path: &Path, signature: &Signature, results: &[Array]) -> Outcome {
    let is_small = results.iter().map(Array::len).sum::<usize>() <= 1000;
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .map_err(|reason| Error::file("write", path, reason))?;
    crate::files::write(
        path,
        signature,
        results,
        if is_small { Style::Text } else { Style::Binary },
        false,
    )
}
