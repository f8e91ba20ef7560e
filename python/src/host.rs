//! Compiling, with one choice of back end.

use crate::errors::{ArgumentError, CompileError, Error, sentence};
use crate::fork::{Local, released};
use crate::interrupt::interruptible;
use crate::program::Program;
use arrc::cli::hosted;
use arrc_api::{Derivation, Part, Seeds};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[pyclass(frozen, module = "arrc._native")]
pub struct Host(Local<hosted::Host>);

/// What to compile.
#[derive(FromPyObject)]
struct Job {
    name: String,
    text: String,
    imports: Option<BTreeMap<String, String>>,
    entry: Option<String>,
    steps: Vec<Step>,
    is_timed: bool,
}

/// A [`Derivation`], with its constructors as words.
#[derive(FromPyObject)]
struct Step {
    mode: String,
    seeded: Vec<usize>,
    parts: Vec<(String, usize)>,
}

impl Step {
    fn derivation(self) -> Option<Derivation> {
        let seeds = match &*self.mode {
            "forward" => Seeds::Tangents(self.seeded),
            "reverse" => Seeds::Adjoints(self.seeded),
            "gradient" => Seeds::One(*self.seeded.first()?),
            _ => return None,
        };
        let part = |(kind, position): (String, usize)| match &*kind {
            "argument" => Some(Part::Argument(position)),
            "result" => Some(Part::Result(position)),
            "derivative" => Some(Part::Derivative(position)),
            _ => None,
        };
        let results = self.parts.into_iter().map(part).collect::<Option<_>>()?;
        Some(Derivation { seeds, results })
    }
}

impl Job {
    fn hosted(self) -> PyResult<hosted::Job> {
        let derivations: Option<_> = self.steps.into_iter().map(Step::derivation).collect();
        Ok(hosted::Job {
            source: arrc::Source::from_text(self.name, self.text),
            imports: self.imports,
            entry: self.entry,
            is_timed: self.is_timed,
            derivations: derivations.ok_or_else(|| Error::new_err("A step is malformed."))?,
        })
    }
}

fn refusal(error: arrc::Error) -> PyErr {
    CompileError::new_err(sentence(&error))
}

#[pymethods]
impl Host {
    /// Takes options as the command line does.
    #[new]
    fn new(py: Python, options: Vec<String>) -> PyResult<Self> {
        match released(py, || hosted::Host::new(&options))? {
            Ok(host) => Ok(Self(Local::new(host))),
            Err(error) if error.status() == arrc::Status::Usage => {
                Err(ArgumentError::new_err(sentence(&error)))
            }
            Err(error) => Err(Error::new_err(sentence(&error))),
        }
    }

    #[getter]
    fn may_use_device(&self) -> bool {
        self.0.may_use_device()
    }

    fn compile(&self, py: Python, job: Job) -> PyResult<Program> {
        let job = job.hosted()?;
        let hosted = interruptible(py, |switch| {
            let outcome = self.0.compile(&job, switch);
            (outcome.is_ok() || switch.poll().is_ok()).then_some(outcome)
        })?;
        hosted.map(Program::new).map_err(refusal)
    }

    /// The file, line, source, topic and text of each note.
    fn explain(
        &self,
        py: Python,
        job: Job,
    ) -> PyResult<Vec<(String, u32, String, &'static str, String)>> {
        let job = job.hosted()?;
        let (notes, sources) = released(py, || self.0.explain(&job))?.map_err(refusal)?;
        let rows = notes.into_iter().map(|note| {
            let (file, line) = (&*note.location.file, note.location.line);
            let source = sources.find(file).map(|own| sources.file(own).line(line));
            let source = source.unwrap_or_default().trim().to_owned();
            (file.to_owned(), line, source, note.topic, note.text)
        });
        Ok(rows.collect())
    }
}

/// A file's name as the compiler has it, its text, and the settings of the `.tuning` file beside it.
#[pyfunction]
pub fn read_source(path: PathBuf) -> PyResult<(String, String, BTreeMap<String, i64>)> {
    let source = arrc::Source::read(path).map_err(refusal)?;
    Ok(hosted::parts(source))
}
