//! The one wrapper around every pass: timing, observation, verification and roll-back.
//!
//! A [`Flow`] carries the program from pass to pass. Once the program is gone, because a pass refused it
//! or the observer has seen enough, the remaining passes only leave their names. So one list both
//! compiles a program and, given none, describes the compiler.

use crate::{Class, Compilation, Diagnostic, Loader, Options, Refusal, Severity, SourceMap, Stage};
use arrc_ir::{Language, Origins, Pass, PassError, Program};
use arrc_values::Location;
use std::cell::RefCell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One use of a pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub pass: &'static str,
    /// The pass's name, with `.2`, `.3` and so on when it runs again.
    pub name: String,
    /// The language that it gives.
    pub language: &'static str,
    pub optional: bool,
    /// How long the pass took, and how long verifying its output did.
    pub seconds: f64,
    pub verify_seconds: f64,
}

/// Watches a compilation.
pub trait Observer {
    /// The time in seconds, from any start.
    fn now(&self) -> f64 {
        0.0
    }

    fn after(&mut self, _step: &Step, _program: &dyn Stage) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    /// Sees output that the verifier has rejected.
    fn rejected(&mut self, _step: &Step, _program: &dyn Stage) {}
}

impl Observer for () {}

/// What passes share for the length of a compilation.
pub struct Context<'a> {
    pub options: &'a Options,
    pub loader: &'a dyn Loader,
    pub sources: RefCell<SourceMap>,
    pub diagnostics: RefCell<Vec<Diagnostic>>,
    /// What an editor wants to know, if one asks.
    pub index: Option<RefCell<arrc_front::index::Index>>,
    refusal: RefCell<Option<Refusal>>,
}

impl<'a> Context<'a> {
    pub fn new(options: &'a Options, loader: &'a dyn Loader) -> Self {
        Self {
            options,
            loader,
            sources: RefCell::default(),
            diagnostics: RefCell::default(),
            index: None,
            refusal: RefCell::default(),
        }
    }

    /// What the front end's passes share.
    pub fn session(&self) -> arrc_front::Session<'_> {
        let Self {
            loader,
            sources,
            diagnostics,
            options,
            ..
        } = self;
        arrc_front::Session {
            loader: *loader,
            sources,
            diagnostics,
            parameters: &options.parameters,
            distrust_prelude: false,
            index: self.index.as_ref(),
        }
    }

    pub fn report(&self, diagnostic: Diagnostic) {
        self.diagnostics.borrow_mut().push(diagnostic);
    }

    pub fn report_at(
        &self,
        severity: Severity,
        place: Option<&Location>,
        mut diagnostic: Diagnostic,
    ) {
        if let Some(span) = place.and_then(|place| self.sources.borrow().span(place)) {
            diagnostic = diagnostic.label(span, "");
        }
        self.report(Diagnostic {
            severity,
            ..diagnostic
        });
    }

    pub(crate) fn warn_of_host_loops(&self, mut places: Vec<Location>) {
        places.sort_by_key(|place| (place.file.clone(), place.line, place.column));
        places.dedup();
        for place in places {
            let diagnostic = Diagnostic::new(
                Class::Performance,
                "This runs as a loop on the host, because it calls a recursive function.",
            );
            self.report_at(
                Severity::Warning,
                Some(&place),
                diagnostic.note("A GPU cannot recurse. Written with `loop`, the function could run in parallel."),
            );
        }
    }

    pub fn into_compilation<T>(self, output: Option<T>) -> Compilation<T> {
        let output = output.ok_or(self.refusal.into_inner().unwrap_or(Refusal::Stopped));
        Compilation {
            output,
            diagnostics: self.diagnostics.into_inner(),
            sources: self.sources.into_inner(),
        }
    }
}

pub struct Driver<'a> {
    context: &'a Context<'a>,
    observer: &'a mut dyn Observer,
    steps: Vec<Step>,
    /// Those of the latest core program, which a pass that fails takes with it.
    origins: Origins,
}

pub struct Flow<'a, T> {
    driver: Driver<'a>,
    program: Option<T>,
}

impl<'a> Driver<'a> {
    pub fn new(context: &'a Context<'a>, observer: &'a mut dyn Observer) -> Self {
        Self {
            context,
            observer,
            steps: Vec::new(),
            origins: Origins::default(),
        }
    }

    pub fn start<T>(self, program: Option<T>) -> Flow<'a, T> {
        Flow {
            driver: self,
            program,
        }
    }

    fn begin(&mut self, pass: &'static str, language: &'static str, optional: bool) -> usize {
        let name = match self.steps.iter().filter(|step| step.pass == pass).count() {
            0 => pass.to_owned(),
            earlier => format!("{pass}.{}", earlier + 1),
        };
        self.steps.push(Step {
            pass,
            name,
            language,
            optional,
            seconds: 0.0,
            verify_seconds: 0.0,
        });
        self.steps.len() - 1
    }

    /// An optional pass comes with its input, which it may be rolled back to.
    fn attempt<T: Stage>(
        &mut self,
        step: usize,
        input: Option<&T>,
        run: impl FnOnce() -> Result<T, PassError>,
    ) -> Result<T, PassError> {
        let started = self.observer.now();
        let output = without_panics(run)?;
        let finished = self.observer.now();
        output
            .origins()
            .into_iter()
            .for_each(|origins| self.origins.clone_from(origins));
        let step = &mut self.steps[step];
        if input.is_some_and(|input| !output.is_still(input)) || self.context.options.verify_each {
            without_panics(|| output.verify())
                .inspect_err(|_| self.observer.rejected(step, &output))?;
        }
        (step.seconds, step.verify_seconds) = (finished - started, self.observer.now() - finished);
        Ok(output)
    }

    fn observe<T: Stage>(&mut self, step: usize, program: T) -> Option<T> {
        self.observer
            .after(&self.steps[step], &program)
            .is_continue()
            .then_some(program)
    }

    fn report(&self, severity: Severity, culprit: &str, error: PassError) {
        let (diagnostic, origin) = match error {
            PassError::Rejected => return,
            PassError::Unsupported { message, origin } => {
                (Diagnostic::new(Class::Unsupported, message), origin)
            }
            PassError::Internal { message, origin } => {
                let diagnostic =
                    Diagnostic::new(Class::Internal, format!("{culprit} went wrong: {message}"));
                (
                    diagnostic.note("This is a bug in arrc. Please report it, with the program."),
                    origin,
                )
            }
        };
        let diagnostic = match severity {
            Severity::Warning => diagnostic.note(format!(
                "{culprit} was left out, so the program may be slower."
            )),
            Severity::Error => diagnostic,
        };
        self.context
            .report_at(severity, self.origins.location(origin).as_ref(), diagnostic);
    }

    fn refuse<T>(&self, culprit: &str, error: PassError) -> Option<T> {
        let diagnostics = self.context.diagnostics.borrow();
        let first = diagnostics
            .iter()
            .find(|diagnostic| diagnostic.is_error())
            .map(|diagnostic| diagnostic.class);
        drop(diagnostics);
        self.context.refusal.replace(Some(match (&error, first) {
            (PassError::Internal { .. }, _) | (PassError::Rejected, Some(Class::Internal)) => {
                Refusal::Internal
            }
            (PassError::Unsupported { .. }, _) | (_, Some(Class::Limit | Class::Unsupported)) => {
                Refusal::Unsupported
            }
            (PassError::Rejected, _) => Refusal::Invalid,
        }));
        self.report(Severity::Error, culprit, error);
        None
    }

    fn culprit(&self, step: usize) -> String {
        format!("The pass `{}`", self.steps[step].name)
    }
}

fn within_budget<T: Stage>(pass: &impl Pass, input: &T, output: T) -> Result<T, PassError> {
    match input.statements().zip(output.statements()) {
        Some((before, after)) if after > pass.budget(before) => {
            Err(PassError::unsupported(format!(
                "optimising would make {after} statements of {before}, and the budget is {}",
                pass.budget(before)
            )))
        }
        _ => Ok(output),
    }
}

/// Natively, a panic becomes an error that can be rolled back. WebAssembly aborts instead.
fn without_panics<T>(run: impl FnOnce() -> Result<T, PassError>) -> Result<T, PassError> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|payload| {
        let message = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Err(PassError::internal(message.unwrap_or("it panicked")))
    })
}

impl<'a, T: Stage> Flow<'a, T> {
    pub fn context(&self) -> &'a Context<'a> {
        self.driver.context
    }

    /// Runs a pass that the rest depend on.
    pub fn then<P: Pass<From = T, To: Stage>>(self, pass: P) -> Flow<'a, P::To> {
        self.then_borrowed(&pass)
    }

    /// Runs a pass that an option asks for.
    pub fn then_if(self, is_wanted: bool, pass: impl Pass<From = T, To = T>) -> Self {
        if is_wanted { self.then(pass) } else { self }
    }

    /// As [`Self::then`], for a pass that has something to tell afterwards.
    pub fn then_borrowed<P: Pass<From = T, To: Stage>>(self, pass: &P) -> Flow<'a, P::To> {
        let Self {
            mut driver,
            program,
        } = self;
        let step = driver.begin(P::NAME, P::To::language(), false);
        let program =
            program.and_then(
                |input| match driver.attempt(step, None, || pass.run(input)) {
                    Ok(output) => driver.observe(step, output),
                    Err(error) => driver.refuse(&driver.culprit(step), error),
                },
            );
        Flow { driver, program }
    }

    /// Runs a pass that only makes the program faster, and undoes it if it goes wrong or outgrows its budget.
    pub fn optional<P: Pass<From = T, To = T>>(self, pass: P) -> Self
    where
        T: Clone,
    {
        let Self {
            mut driver,
            program,
        } = self;
        let (step, options) = (
            driver.begin(P::NAME, T::language(), true),
            driver.context.options,
        );
        let program = program.and_then(|input| {
            if !options.optimise {
                return Some(input);
            }
            let run = || within_budget(&pass, &input, pass.run(input.clone())?);
            let error = match driver.attempt(step, Some(&input), run) {
                Ok(output) => return driver.observe(step, output),
                // Meeting a limit is no fault of the pass, so it is not an error even under `strict`.
                Err(error @ PassError::Unsupported { .. }) => {
                    driver.report(Severity::Warning, &driver.culprit(step), error);
                    return driver.observe(step, input);
                }
                Err(error) => error,
            };
            match without_panics(|| input.verify()) {
                Err(earlier) => driver.refuse(
                    &format!("A pass before `{}`", driver.steps[step].name),
                    earlier,
                ),
                Ok(()) if options.strict => driver.refuse(&driver.culprit(step), error),
                Ok(()) => {
                    driver.report(Severity::Warning, &driver.culprit(step), error);
                    driver.observe(step, input)
                }
            }
        });
        Flow { driver, program }
    }

    /// The passes so far.
    pub fn steps(&self) -> &[Step] {
        &self.driver.steps
    }

    pub fn program_mut(&mut self) -> Option<&mut T> {
        self.program.as_mut()
    }

    pub fn finish(self) -> Option<T> {
        self.program
    }
}

impl<L: Language> Flow<'_, Program<L>> {
    /// Forgets the entry points other than [`Options::entry`].
    pub fn keep_entry(mut self) -> Self {
        if let (Some(wanted), Some(program)) =
            (&self.driver.context.options.entry, &mut self.program)
        {
            let names = program
                .entries
                .iter()
                .map(|entry| entry.name.clone())
                .collect();
            program.entries.retain(|entry| entry.name == *wanted);
            if program.entries.is_empty() {
                self.driver
                    .context
                    .refusal
                    .replace(Some(Refusal::NoSuchEntry(names)));
                self.program = None;
            }
        }
        self
    }
}
