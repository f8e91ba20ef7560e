//! A compiled program, which any number of threads may call.

use crate::errors::{ArgumentError, Error, of_failure};
use crate::fork::{Local, released};
use crate::interrupt::interruptible;
use crate::leaves::{Argument, Leaf, Outcome};
use arrc::cli::hosted::{self, Hosted};
use arrc_api::{Cancellation, Diagnostic, SourceMap, Value};
use arrc_values::{Array, Caption, Failure, FailureKind};
use pollster::block_on;
use pyo3::exceptions::PyRuntimeWarning;
use pyo3::{prelude::*, types::PyList};
use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[pyclass(frozen, module = "arrc._native")]
pub struct Program {
    runners: Local<Runners>,
    entries: Vec<Entry>,
    warnings: Vec<Diagnostic>,
    sources: SourceMap,
}

struct Entry {
    name: String,
    signature: arrc_values::Signature,
    parameters: Vec<arrc_values::Leaf>,
}

/// One runner serves one call at a time.
struct Runners {
    idle: Mutex<Vec<arrc_api::Program>>,
    /// What makes more of them. A program that may use a device has just one, and the Python half takes turns on it.
    model: Option<Mutex<arrc_api::Program>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runners {
    fn with<T>(
        &self,
        work: impl FnOnce(&mut arrc_api::Program) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        /// Hands the runner back even after a panic.
        struct Lease<'a>(&'a Runners, Option<arrc_api::Program>);
        impl Drop for Lease<'_> {
            fn drop(&mut self) {
                lock(&self.0.idle).extend(self.1.take());
            }
        }
        let idle = lock(&self.idle).pop();
        let mut lease = Lease(self, idle.or_else(|| lock(self.model.as_ref()?).twin()));
        let busy = || Failure::new(FailureKind::Usage, "The program is in a call already.");
        work(lease.1.as_mut().ok_or_else(busy)?)
    }
}

/// The traces of one call, over all attempts at it.
#[derive(Default)]
struct Traces {
    shown: u64,
    /// What showing one has raised, as Ctrl-C may.
    raised: Option<PyErr>,
}

/// Shows traces on `sys.stderr`, but for those that an earlier attempt has shown.
fn tracer(
    traces: Arc<Mutex<Traces>>,
    switch: Cancellation,
) -> impl FnMut(&Caption, &[Array]) + Send + 'static {
    let mut reached = 0;
    move |caption, leaves| {
        let mut traces = lock(&traces);
        reached += 1;
        if reached <= traces.shown || traces.raised.is_some() {
            return;
        }
        traces.shown = reached;
        let line = caption.line(leaves) + "\n";
        let written = Python::try_attach(|py| {
            let stream = py.import("sys")?.getattr("stderr")?;
            match stream.is_none() {
                true => Ok(()),
                false => stream.call_method1("write", (line,)).map(drop),
            }
        });
        traces.raised = written.and_then(Result::err).inspect(|_| switch.cancel());
    }
}

impl Program {
    pub fn new(hosted: Hosted) -> Self {
        let entry = |(name, signature): (&str, &arrc_values::Signature)| Entry {
            name: name.to_owned(),
            signature: signature.clone(),
            parameters: signature.parameter_leaves(),
        };
        Self {
            entries: hosted.program.entries().map(entry).collect(),
            runners: Local::new(Runners {
                model: hosted.program.twin().map(Mutex::new),
                idle: Mutex::new(vec![hosted.program]),
            }),
            warnings: hosted.warnings,
            sources: hosted.sources,
        }
    }

    /// Has `work` call an entry point, with the interpreter released, traces shown and Ctrl-C heard.
    ///
    /// # Safety
    /// What `work` gives holds no view of the values that it was lent.
    unsafe fn run<T: Send>(
        &self,
        entry: usize,
        leaves: &Bound<PyList>,
        work: impl Fn(&mut arrc_api::Program, &str, &[Value]) -> Result<T, Failure> + Sync,
    ) -> PyResult<T> {
        let py = leaves.py();
        let entry = (self.entries.get(entry))
            .filter(|entry| entry.parameters.len() == leaves.len())
            .ok_or_else(|| ArgumentError::new_err("No entry point takes these leaves."))?;
        let argument = |(object, leaf): (Bound<PyAny>, &arrc_values::Leaf)| match leaf.sizes[..] {
            [] => Argument::scalar(&object, leaf.element),
            _ => Argument::array(&object),
        };
        let arguments = leaves.iter().zip(&entry.parameters).map(argument);
        let arguments = arguments.collect::<PyResult<Vec<Argument>>>()?;
        let (traces, mut setback) = (Arc::new(Mutex::new(Traces::default())), None);
        let outcome = interruptible(py, |switch| {
            let outcome = self.runners.with(|runner| {
                // SAFETY: the values end with this closure, and by the caller's promise so do their views.
                let values = arguments.iter().map(|own| unsafe { own.value() });
                let values = values.collect::<Result<Vec<Value>, Failure>>()?;
                runner.set_cancellation(switch.clone());
                runner.on_captioned_trace(tracer(traces.clone(), switch.clone()));
                let outcome = work(runner, &entry.name, &values);
                setback = runner.take_setback();
                outcome
            });
            match (lock(&traces).raised.take(), outcome) {
                (Some(raised), _) => Some(Err(raised)),
                (None, Err(failure)) if failure.kind == FailureKind::Cancelled => None,
                (None, outcome) => Some(outcome.map_err(|own| of_failure(&own, &self.sources))),
            }
        })?;
        if let Some(setback) = setback {
            let message = format!("The processor took over this call. {}", setback.message);
            let category = py.get_type::<PyRuntimeWarning>();
            PyErr::warn(py, &category, &CString::new(message)?, 1)?;
        }
        outcome
    }
}

#[pymethods]
impl Program {
    /// Each entry point's name, and its signature as JSON.
    fn entries(&self) -> Vec<(&str, String)> {
        let entries = self.entries.iter();
        entries
            .map(|entry| (&*entry.name, serde_json::json!(entry.signature).to_string()))
            .collect()
    }

    fn warnings(&self) -> Vec<String> {
        let warnings = self.warnings.iter();
        warnings.map(|own| own.render(&self.sources)).collect()
    }

    /// The text of each file that was read, but for the prelude's.
    fn files(&self) -> BTreeMap<&str, &str> {
        let files = self.sources.files().iter();
        files
            .filter(|file| !file.name.starts_with("prelude:"))
            .map(|file| (&*file.name, &*file.text))
            .collect()
    }

    /// Gives the result's leaves. An array is a `Leaf` if it is `kept`, and otherwise `Memory`.
    fn call(
        &self,
        entry: usize,
        leaves: &Bound<PyList>,
        kept: Option<Vec<bool>>,
    ) -> PyResult<Vec<Py<PyAny>>> {
        let kept = kept.unwrap_or_default();
        let work = |runner: &mut arrc_api::Program, name: &str, values: &[Value]| {
            let results = block_on(runner.call(name, values))?;
            let outcome = |(position, result): (usize, Value)| match result.as_scalar() {
                Some(scalar) => Ok(Outcome::Scalar(scalar)),
                None if kept.get(position) == Some(&true) => result.into_owned().map(Outcome::Kept),
                None => block_on(runner.surrender(result)).map(Outcome::Given),
            };
            let outcomes = results.into_iter().enumerate().map(outcome);
            outcomes.collect::<Result<Vec<Outcome>, Failure>>()
        };
        // SAFETY: every array that it gives is owned or surrendered.
        let outcomes = unsafe { self.run(entry, leaves, work) }?.into_iter();
        outcomes.map(|own| own.into_python(leaves.py())).collect()
    }

    /// Times a call, and tells as JSON what ran where.
    fn profile(&self, entry: usize, leaves: &Bound<PyList>) -> PyResult<String> {
        // SAFETY: it gives only text.
        unsafe { self.run(entry, leaves, hosted::profile) }
    }

    /// A copy on the host of an array that this program has kept.
    fn fetch(&self, py: Python, leaf: &Leaf) -> PyResult<Py<PyAny>> {
        if self.runners.is_inherited() && !leaf.0.is_on_host() {
            return Err(Error::new_err(
                "This value is on a GPU, which a forked process cannot use. Get it before the fork.",
            ));
        }
        let fetch = |runner: &mut arrc_api::Program| block_on(runner.surrender(leaf.0.clone()));
        let array = released(py, || self.runners.with(fetch))?;
        Outcome::Given(array.map_err(|own| of_failure(&own, &self.sources))?).into_python(py)
    }
}
