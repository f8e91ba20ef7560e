//! A compiled program behind a blocking interface.

use crate::backend::Backend;
use crate::error::Error;
use crate::source::{Compiled, Options, Source};
use arrc_api::{Cancellation, Processor, Value};
use arrc_pipeline::{Hardware, Observer, SourceMap};
use arrc_values::{Array, Caption, Failure, FailureKind, Signature};
use pollster::block_on;
use std::io::Write;

/// A program that is ready to run. Its `trace`s go to standard error, as does word of a device that fails.
pub struct Program {
    pub(crate) runtime: arrc_api::Program,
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
        let (target, mut processor) = (backend.target(), Processor::default());
        processor.threads = options.threads;
        let Compiled {
            output: mut runtime,
            warnings,
            sources,
        } = source.compile(Hardware::PORTABLE, options, observer, |compiler, file| {
            arrc_api::compile(compiler, file, &target, processor)
        })?;
        runtime.on_captioned_trace(print_trace);
        Ok(Self {
            runtime,
            warnings,
            sources,
        })
    }

    /// What the compiler warned of, as text for people.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Signature)> {
        self.runtime.entries()
    }

    pub fn signature(&self, entry: &str) -> Result<&Signature, Error> {
        self.runtime
            .signature(entry)
            .map_err(|_| Error::no_such_entry(entry, self.entries().map(|(name, _)| name)))
    }

    /// Sets what receives the label and values of each `trace`, in place of standard error.
    pub fn on_trace(&mut self, tracer: impl FnMut(&str, &[Array]) + Send + 'static) {
        self.runtime.on_trace(tracer);
    }

    /// What stops a call from another thread. The program can be called again afterwards.
    pub fn cancellation(&self) -> Cancellation {
        self.runtime.cancellation()
    }

    /// Calls an entry point on the flat leaves of its arguments (see [`Signature`]), and gives its results'.
    pub fn run(&mut self, entry: &str, arguments: Vec<Array>) -> Result<Vec<Array>, Error> {
        self.signature(entry)?;
        let outcome = block_on(self.runtime.run(entry, arguments));
        self.conclude(outcome)
    }

    /// As [`Self::run`], on values that stay where they are, and are not changed.
    pub fn call(&mut self, entry: &str, arguments: &[Value]) -> Result<Vec<Value>, Error> {
        self.signature(entry)?;
        let outcome = block_on(self.runtime.call(entry, arguments));
        self.conclude(outcome)
    }

    fn conclude<T>(&mut self, outcome: Result<T, Failure>) -> Result<T, Error> {
        if let Some(setback) = self.runtime.take_setback() {
            writeln!(
                std::io::stderr(),
                "warning: The processor took over this call. {}",
                setback.message
            )
            .ok();
        }
        outcome.map_err(|failure| self.explain(failure))
    }

    /// Puts an array where the program's parallel operations run.
    pub fn upload(&mut self, array: Array) -> Result<Value, Error> {
        block_on(self.runtime.upload(array)).map_err(|failure| self.explain(failure))
    }

    pub fn download(&mut self, value: &Value) -> Result<Array, Error> {
        block_on(self.runtime.download(value)).map_err(|failure| self.explain(failure))
    }

    /// What ran where, since this was last called.
    pub fn take_profile(&mut self) -> arrc_runtime::Profile {
        self.runtime.take_profile()
    }

    pub(crate) fn explain(&self, failure: Failure) -> Error {
        if matches!(
            failure.kind,
            FailureKind::Usage | FailureKind::Device | FailureKind::Cancelled
        ) {
            return failure.into();
        }
        Error::rendered(
            failure.kind.into(),
            &arrc_api::diagnose(&failure, &self.sources).render(&self.sources),
        )
    }
}

pub(crate) fn print_trace(caption: &Caption, leaves: &[Array]) {
    // With nowhere to print a trace, there is nowhere to say so either.
    writeln!(std::io::stderr(), "{}", caption.line(leaves)).ok();
}
