//! The compiler's interface, and the list of its passes. This crate is internal: its interface may change
//! in any release, and applications use the `arrc` crate.
//!
//! Read `passes.rs` first: it is the compiler's table of contents. Nothing here touches a file or a clock.
//! Imports come through a [`Loader`], and time through an [`Observer`].

mod driver;
mod explain;
mod passes;
mod stage;
mod textual;

pub use arrc_front::Source;
pub use arrc_ir::interpret::{Interpreter, Tracer};
pub use arrc_plan::{Hardware, Plan, Schedule};
pub use arrc_syntax::{Class, Diagnostic, Loader, MAX_SOURCE_BYTES, Severity, SourceMap, Span};
pub use driver::{Context, Driver, Flow, Observer, Step};
pub use explain::{Explainer, Note};
pub use stage::{Listing, Stage};

use arrc_values::{Failure, FailureKind, Signature};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Options {
    pub hardware: Hardware,
    /// The values of `#[param(NAME)]`.
    pub parameters: BTreeMap<String, i64>,
    /// Compile only this entry point.
    pub entry: Option<String>,
    /// Run the optional passes.
    pub optimise: bool,
    /// A faulty optional pass is an internal error, rather than rolled back.
    pub strict: bool,
    /// Verify after every pass, not only the optional ones.
    pub verify_each: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            hardware: Hardware::PORTABLE,
            parameters: BTreeMap::new(),
            entry: None,
            optimise: true,
            strict: false,
            verify_each: cfg!(debug_assertions),
        }
    }
}

/// Why there is no output. The diagnostics say more.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The program is not valid Futhark.
    Invalid,
    /// The program is past a limit, or beyond what arrc can compile.
    Unsupported,
    /// A bug in arrc.
    Internal,
    /// [`Options::entry`] is not among these entry points.
    NoSuchEntry(Vec<String>),
    /// The observer asked to stop.
    Stopped,
}

#[derive(Debug)]
pub struct Compilation<T> {
    pub output: Result<T, Refusal>,
    pub diagnostics: Vec<Diagnostic>,
    pub sources: SourceMap,
}

/// A program for the interpreter.
#[derive(Debug)]
pub struct Interpreted {
    pub interpreter: Interpreter,
    pub entries: Vec<(String, Signature)>,
}

pub struct Compiler<'a> {
    pub options: &'a Options,
    pub loader: &'a dyn Loader,
    pub observer: &'a mut dyn Observer,
}

impl Compiler<'_> {
    /// Checks types, sizes and consumption.
    pub fn check(self, source: &Source) -> Compilation<()> {
        self.drive(|driver| match textual::is_ir(source) {
            true => textual::read(driver.start(Some(source.clone()))).finish().map(drop),
            false => passes::check(driver.start(Some(source.clone()))).finish().map(drop),
        })
    }

    pub fn interpreter(self, source: &Source) -> Compilation<Interpreted> {
        self.drive(|driver| core(driver, source).conclude("interpret", |core| Interpreted::new(&core)))
    }

    /// The entry point's value and its derivatives in both modes, as [`arrc_middle::AddProbes`] makes them.
    pub fn probes(self, source: &Source) -> Compilation<Interpreted> {
        self.drive(|driver| {
            let probes = lowered(driver, source).then(arrc_middle::AddProbes);
            passes::middle_end(probes).conclude("interpret", |core| Interpreted::new(&core))
        })
    }

    pub fn plan(self, source: &Source) -> Compilation<Plan> {
        self.drive(|driver| passes::back_end(core(driver, source)).finish())
    }

    fn drive<T>(self, run: impl FnOnce(Driver) -> Option<T>) -> Compilation<T> {
        let context = Context::new(self.options, self.loader);
        let output = run(Driver::new(&context, self.observer));
        context.into_compilation(output)
    }
}

fn core<'a>(driver: Driver<'a>, source: &Source) -> Flow<'a, arrc_ir::Program<arrc_ir::Core>> {
    passes::middle_end(lowered(driver, source))
}

fn lowered<'a>(driver: Driver<'a>, source: &Source) -> Flow<'a, arrc_ir::Program<arrc_ir::Differentiable>> {
    let start = driver.start(Some(source.clone()));
    let lowered = if textual::is_ir(source) { textual::read(start) } else { passes::front_end(start) };
    lowered.keep_entry()
}

/// Every pass in order, and how many of them the interpreter's programs go through.
pub fn passes() -> (Vec<Step>, usize) {
    let (options, loader, mut observer) = (Options::default(), BTreeMap::new(), ());
    let context = Context::new(&options, &loader);
    let core = passes::middle_end(passes::front_end(Driver::new(&context, &mut observer).start(None)));
    let interpreted = core.steps().len();
    (passes::back_end(core).steps().to_vec(), interpreted)
}

/// A run-time failure as a diagnostic, which marks the place and lists the calls that led there.
pub fn diagnose(failure: &Failure, sources: &SourceMap) -> Diagnostic {
    const SHOWN: usize = 12;
    let class = match failure.kind {
        FailureKind::Limit | FailureKind::Device => Class::Limit,
        FailureKind::Internal => Class::Internal,
        _ => Class::Runtime,
    };
    let mut diagnostic = Diagnostic::new(class, &failure.message);
    let mut places = failure.trace.iter().filter(|place| !place.in_prelude());
    if let Some(place) = places.next() {
        diagnostic = match sources.span(place) {
            Some(span) => diagnostic.label(span, ""),
            None => diagnostic.note(format!("at {place}")),
        };
    }
    diagnostic.notes.extend(places.by_ref().take(SHOWN).map(|place| format!("called from {place}")));
    diagnostic.notes.extend(places.next().map(|_| "and so on".to_owned()));
    diagnostic
}

impl Interpreted {
    fn new<L: arrc_ir::Language>(program: &arrc_ir::Program<L>) -> Result<Self, arrc_ir::PassError> {
        let entries = program.entries.iter().map(|entry| (entry.name.clone(), entry.signature.clone())).collect();
        Ok(Self { interpreter: Interpreter::new(program)?, entries })
    }

    /// Checks the arguments against the entry point's signature, and calls it.
    pub fn call(
        &self,
        entry: &str,
        arguments: Vec<arrc_values::Array>,
        tracer: &mut dyn Tracer,
    ) -> Result<Vec<arrc_values::Array>, Failure> {
        if let Some((_, signature)) = self.entries.iter().find(|(name, _)| name == entry) {
            signature.check_arguments(&arguments)?;
        }
        self.interpreter.call(entry, arguments, tracer)
    }
}
