//! A compiled program behind one blocking interface, whichever back end runs it.

use crate::source::Compiled;
use crate::{Error, Options, Source, adapter};
use arrc_pipeline::{Interpreted, Observer, SourceMap};
use arrc_runtime::{Device, Hardware};
use arrc_values::{Array, Failure, FailureKind, Signature};
use pollster::block_on;

/// Where a program runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Backend {
    Interpreter,
    Gpu(Box<Device>),
}

impl Backend {
    /// The best adapter.
    pub fn gpu() -> Result<Self, Error> {
        adapter::open(None, false).map(Self::from)
    }

    /// The best adapter, or with none the interpreter.
    pub fn best() -> Self {
        Self::gpu().unwrap_or(Self::Interpreter)
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Interpreter => "interp",
            Self::Gpu(_) => "gpu",
        }
    }
}

impl From<Device> for Backend {
    fn from(device: Device) -> Self {
        Self::Gpu(device.into())
    }
}

pub(crate) enum Engine {
    Interpreter(Box<Interpreted>),
    Gpu(Box<arrc_runtime::Program>),
}

/// A program that is ready to run. Its `trace`s go to standard error.
pub struct Program {
    pub(crate) engine: Engine,
    entries: Vec<(String, Signature)>,
    warnings: String,
    sources: SourceMap,
}

impl Program {
    pub fn compile(source: &Source, backend: &Backend, options: &Options) -> Result<Self, Error> {
        Self::observed(source, backend, options, &mut ())
    }

    pub(crate) fn observed(
        source: &Source,
        backend: &Backend,
        options: &Options,
        observer: &mut (dyn Observer + Send),
    ) -> Result<Self, Error> {
        let Backend::Gpu(device) = backend else {
            return source
                .compile(Hardware::PORTABLE, options, observer, |compiler, file| compiler.interpreter(file))
                .map(Self::from_compiled);
        };
        let Compiled { output: plan, warnings, sources } =
            source.compile(device.hardware(), options, observer, |compiler, file| compiler.plan(file))?;
        let entries = plan.entries.iter().map(|entry| (entry.name.clone(), entry.signature.clone())).collect();
        let mut program = arrc_runtime::Program::new(device, plan)?;
        program.on_trace(print_trace);
        Ok(Self { engine: Engine::Gpu(program.into()), entries, warnings, sources })
    }

    pub(crate) fn interpreting(interpreted: Interpreted) -> Self {
        let (entries, engine) = (interpreted.entries.clone(), Engine::Interpreter(interpreted.into()));
        Self { engine, entries, warnings: String::new(), sources: SourceMap::default() }
    }

    pub(crate) fn from_compiled(Compiled { output, warnings, sources }: Compiled<Interpreted>) -> Self {
        Self { warnings, sources, ..Self::interpreting(output) }
    }

    pub(crate) fn interpreter(&self) -> Option<&arrc_pipeline::Interpreter> {
        match &self.engine {
            Engine::Interpreter(interpreted) => Some(&interpreted.interpreter),
            Engine::Gpu(_) => None,
        }
    }

    /// What the compiler warned of, as text for people.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Signature)> {
        self.entries.iter().map(|(name, signature)| (name.as_str(), signature))
    }

    pub fn signature(&self, entry: &str) -> Result<&Signature, Error> {
        let found = self.entries().find_map(|(name, signature)| (name == entry).then_some(signature));
        found.ok_or_else(|| Error::no_such_entry(entry, self.entries().map(|(name, _)| name)))
    }

    /// Calls an entry point on the flat leaves of its arguments (see [`Signature`]), and gives its results'.
    pub fn run(&mut self, entry: &str, arguments: Vec<Array>) -> Result<Vec<Array>, Error> {
        self.signature(entry)?;
        let outcome = match &mut self.engine {
            Engine::Interpreter(interpreted) => interpreted.call(entry, arguments, &mut print_trace),
            Engine::Gpu(program) => block_on(program.run(entry, arguments)),
        };
        outcome.map_err(|failure| self.explain(failure))
    }

    pub(crate) fn explain(&self, failure: Failure) -> Error {
        if matches!(failure.kind, FailureKind::Usage | FailureKind::Device) {
            return failure.into();
        }
        Error::rendered(failure.kind.into(), &arrc_pipeline::diagnose(&failure, &self.sources).render(&self.sources))
    }
}

fn print_trace(label: &str, values: &[Array]) {
    let values: Vec<String> = values.iter().map(Array::to_string).collect();
    crate::cli::tell(format!("{label}: {}", values.join(", ")));
}
