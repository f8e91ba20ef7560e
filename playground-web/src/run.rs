//! Compiles a program for WebGPU or the interpreter, and runs it on arguments given as text.

use crate::gpu::Gpu;
use crate::inspect::{compile, describe};
use crate::now;
use arrc_api::{Compilation, Processor, Program, SourceMap, Target, diagnose};
use arrc_pipeline::Options;
use arrc_values::format::{Reader, Style, show_value, write_results};
use arrc_values::{Array, Failure, FailureKind, Signature, first_difference};
use serde_json::{Value, json};
use std::sync::{Arc, Mutex};
use wasm_bindgen::prelude::*;

const MOST_ROWS: usize = 12;
const MOST_TRACES: usize = 200;

/// One flat array, as little-endian bytes.
#[wasm_bindgen(getter_with_clone)]
pub struct Leaf {
    pub element: String,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl From<Array> for Leaf {
    fn from(array: Array) -> Self {
        Self {
            element: array.element().to_string(),
            shape: array.shape().to_vec(),
            bytes: array.into_bytes(),
        }
    }
}

/// One entry point, ready to run. An error is thrown as the JSON of a `Refusal`.
#[wasm_bindgen]
pub struct Runnable {
    program: Program,
    entry: String,
    signature: Signature,
    sources: SourceMap,
    results: Vec<Array>,
}

fn refusal(failure: &Failure, sources: &SourceMap) -> String {
    let diagnostics = describe(&[diagnose(failure, sources)], sources);
    json!({ "diagnostics": diagnostics, "deviceLost": failure.kind == FailureKind::Device })
        .to_string()
}

fn accepted<T>(compilation: Compilation<T>) -> Result<(T, SourceMap), String> {
    let Compilation {
        output,
        diagnostics,
        sources,
    } = compilation;
    match output {
        Ok(output) => Ok((output, sources)),
        Err(_) if diagnostics.iter().any(|diagnostic| diagnostic.is_error()) => Err(
            json!({ "diagnostics": describe(&diagnostics, &sources), "deviceLost": false })
                .to_string(),
        ),
        Err(_) => Err(refusal(
            &Failure::new(
                FailureKind::Usage,
                "There is no entry point to run. Define `main`.",
            ),
            &sources,
        )),
    }
}

impl Runnable {
    fn new(text: &str, entry: String, target: &Target) -> Result<Self, String> {
        let options = Options {
            entry: Some(entry.clone()),
            ..Options::default()
        };
        let compiled = compile(text, &options, &mut (), |compiler, source| {
            arrc_api::compile(compiler, source, target, Processor::default())
        });
        let (program, sources) = accepted(compiled)?;
        let signature = program
            .signature(&entry)
            .map_err(|failure| refusal(&failure, &sources))?
            .clone();
        Ok(Self {
            program,
            entry,
            signature,
            sources,
            results: Vec::new(),
        })
    }
}

#[wasm_bindgen]
impl Runnable {
    #[wasm_bindgen(js_name = onGpu)]
    pub fn on_gpu(text: &str, entry: String, gpu: &Gpu) -> Result<Runnable, String> {
        Self::new(
            text,
            entry,
            &Target::Device(gpu.0.clone().into(), |work| work()),
        )
    }

    pub fn interpreted(text: &str, entry: String) -> Result<Runnable, String> {
        Self::new(text, entry, &Target::Interpreter)
    }

    /// With `profile`, the run waits for each kernel in order to time it.
    pub async fn run(&mut self, input: Vec<u8>, profile: bool) -> Result<String, String> {
        self.results.clear();
        let mut reader = Reader::for_arguments(&self.signature);
        let arguments = reader
            .feed_with_random(&input)
            .and_then(|()| reader.finish());
        let arguments = arguments
            .map_err(|error| refusal(&Failure::new(FailureKind::Usage, error.0), &self.sources))?;
        let traces = Arc::new(Mutex::new(Vec::new()));
        let kept = traces.clone();
        let tracer = move |label: &str, values: &[Array]| {
            if let Some(mut kept) = kept.lock().ok().filter(|kept| kept.len() < MOST_TRACES) {
                kept.push(format!(
                    "{label}: {}",
                    values
                        .iter()
                        .map(Array::to_string)
                        .collect::<Vec<_>>()
                        .join(", ")
                ));
            }
        };
        self.program.on_trace(tracer);
        self.program.time_kernels(profile.then_some(now));
        let started = now();
        let outcome = self.program.run(&self.entry, arguments).await;
        let (seconds, kernels) = (now() - started, self.program.take_profile().kernels);
        self.results = outcome.map_err(|failure| refusal(&failure, &self.sources))?;
        let mut rest = &self.results[..];
        let results = self.signature.results().into_iter().map(|ty| {
            let first = self.results.len() - rest.len();
            let leaves = rest.split_off(..ty.leaves().len()).unwrap_or_default();
            let plain = ty.primitive().and(leaves.first());
            let name = plain.map_or(ty.to_string(), Array::type_name);
            json!({ "type": name, "text": show_value(ty, leaves, Some(MOST_ROWS)), "leaf": plain.map(|_| first) })
        });
        let kernels = kernels.iter().map(|kernel| {
            let line = kernel.location.as_ref().map(|location| location.line);
            json!({ "name": kernel.name, "summary": kernel.summary, "line": line, "launches": kernel.launches, "seconds": kernel.seconds })
        });
        let (results, kernels): (Value, Value) = (results.collect(), kernels.collect());
        let traces = traces
            .lock()
            .map(|traces| traces.clone())
            .unwrap_or_default();
        Ok(
            json!({ "results": results, "kernels": kernels, "traces": traces, "seconds": seconds })
                .to_string(),
        )
    }

    /// A leaf of the last run's results.
    pub fn leaf(&self, position: usize) -> Option<Leaf> {
        self.results.get(position).cloned().map(Leaf::from)
    }

    /// The last run's results in full, in Futhark's text format.
    pub fn text(&self) -> Vec<u8> {
        write_results(&self.signature, &self.results, Style::Text)
    }

    /// Where the last run's results differ from the reference's, if they do.
    pub fn difference(&self, reference: &Runnable) -> Option<String> {
        first_difference(&self.results, &reference.results, 0.002)
    }
}
