//! Compiles an entry point for some place, and runs it.

use super::arguments::{Given, gather};
use super::project::Project;
use super::worker::{now, tell};
use crate::gpu::Gpu;
use crate::leaf::Leaf;
use arrc_api::{Adapters, Processor, Program, SourceMap, Target};
use arrc_pipeline::Options;
use arrc_runtime::{Device, Profile};
use arrc_values::format::show_value;
use arrc_values::{
    Array, Caption, Failure, FailureKind, Location, Signature, ValueType, first_difference,
};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::sync::Arc;
use wasm_bindgen::prelude::*;

const MOST_ROWS: usize = 12;
const MOST_TRACES: usize = 200;
/// Nothing can end a running kernel, so each thread gives up after this many turns of the program's loops.
const MOST_TURNS: i64 = 1 << 20;

thread_local!(static DEVICE: RefCell<Option<Device>> = const { RefCell::new(None) });

/// The worker's device, which is open before any program wants it.
struct Opened;

impl Adapters for Opened {
    fn open(&self) -> Option<Device> {
        DEVICE.with_borrow(Clone::clone)
    }

    fn with_deep_stack(&self, work: &mut (dyn FnMut() + Send)) {
        work();
    }
}

/// One entry point, ready to run. An error is thrown as the JSON of a `Refusal`.
#[wasm_bindgen]
pub struct Runnable {
    project: Project,
    program: Program,
    entry: String,
    signature: Signature,
    sources: SourceMap,
    results: Vec<Array>,
}

impl Runnable {
    fn new(project: &Project, entry: String, target: &Target) -> Result<Self, String> {
        let options = Options {
            entry: Some(entry.clone()),
            parameters: [("arrc.most_turns".into(), MOST_TURNS)].into(),
            ..Options::default()
        };
        let compiled = project.compile(&options, &mut (), |compiler, source| {
            arrc_api::compile(compiler, source, target, Processor::default())
        });
        let (program, sources) = project.accepted(compiled)?;
        let signature = program
            .signature(&entry)
            .map_err(|failure| project.refusal(&failure, &sources))?
            .clone();
        Ok(Self {
            project: project.clone(),
            program,
            entry,
            signature,
            sources,
            results: Vec::new(),
        })
    }

    fn describe_results(&self) -> Value {
        let mut rest = &self.results[..];
        let one = |ty: &ValueType| {
            let leaves = rest.split_off(..ty.leaves().len()).unwrap_or_default();
            let plain = ty.primitive().and(leaves.first());
            let (name, text) = (
                plain.map_or(ty.to_string(), Array::type_name),
                show_value(ty, leaves, Some(MOST_ROWS)),
            );
            json!({ "type": name, "text": text, "isPlain": plain.is_some(), "leafCount": leaves.len() })
        };
        self.signature.results().into_iter().map(one).collect()
    }

    fn describe_profile(&self, profile: Profile) -> [Value; 2] {
        let place =
            |location: &Option<Location>| location.as_ref().map(|own| self.project.place(own));
        let kernels = profile.kernels.iter().map(|kernel| {
            json!({ "name": kernel.name, "summary": kernel.summary, "place": place(&kernel.location), "launches": kernel.launches, "seconds": kernel.seconds })
        });
        let nests = profile.nests.iter().map(|nest| {
            json!({ "summary": nest.summary, "place": place(&nest.location), "onProcessor": nest.on_processor, "onDevice": nest.on_device, "reason": nest.reason })
        });
        [kernels.collect(), nests.collect()]
    }
}

fn trace(caption: &Caption, leaves: &[Array], count: usize) {
    match count {
        ..MOST_TRACES => tell(
            "trace",
            &format!(
                "{}: {}",
                caption.label,
                caption.show(leaves, Some(MOST_ROWS))
            ),
        ),
        MOST_TRACES => tell(
            "trace",
            &format!("Only the first {MOST_TRACES} traces are shown."),
        ),
        _ => {}
    }
}

#[wasm_bindgen]
impl Runnable {
    pub fn interpreted(project: &Project, entry: String) -> Result<Runnable, String> {
        Self::new(project, entry, &Target::Interpreter)
    }

    #[wasm_bindgen(js_name = onProcessor)]
    pub fn on_processor(project: &Project, entry: String) -> Result<Runnable, String> {
        Self::new(project, entry, &Target::Processor)
    }

    #[wasm_bindgen(js_name = onDevice)]
    pub fn on_device(project: &Project, entry: String, gpu: &Gpu) -> Result<Runnable, String> {
        Self::new(
            project,
            entry,
            &Target::Device(gpu.0.clone().into(), |work| work()),
        )
    }

    pub fn placed(project: &Project, entry: String, gpu: &Gpu) -> Result<Runnable, String> {
        DEVICE.set(Some(gpu.0.clone()));
        Self::new(project, entry, &Target::Placed(Arc::new(Opened)))
    }

    /// A run that is `timed` waits for each kernel, and is taken to repeat one whose traces have been told.
    pub async fn run(
        &mut self,
        text: String,
        files: Vec<Given>,
        timed: bool,
    ) -> Result<String, String> {
        self.results.clear();
        let refusal = |failure: Failure| self.project.refusal(&failure, &self.sources);
        let arguments = gather(&self.signature, &text, files);
        let arguments =
            arguments.map_err(|error| refusal(Failure::new(FailureKind::Usage, error.0)))?;
        let mut counts = if timed { MOST_TRACES + 1 } else { 0 }..;
        self.program.on_captioned_trace(move |caption, leaves| {
            trace(caption, leaves, counts.next().unwrap_or(0))
        });
        self.program.time_kernels(timed.then_some(now));
        let started = now();
        let outcome = self.program.run(&self.entry, arguments).await;
        let (seconds, profile) = (now() - started, self.program.take_profile());
        self.results = outcome.map_err(refusal)?;
        let [kernels, nests] = self.describe_profile(profile);
        Ok(json!({
            "signature": self.signature,
            "results": self.describe_results(),
            "kernels": kernels,
            "nests": nests,
            "seconds": seconds,
            "isInterpreted": self.program.threads().is_none(),
            "setback": self.program.take_setback().map(|failure| failure.message),
        })
        .to_string())
    }

    /// The leaves of the last run's results.
    #[wasm_bindgen(js_name = takeLeaves)]
    pub fn take_leaves(&mut self) -> Vec<Leaf> {
        self.results.drain(..).map(Leaf).collect()
    }
}

/// Where some results differ from the reference's, if they do.
#[wasm_bindgen]
pub fn difference(leaves: Vec<Leaf>, reference: Vec<Leaf>) -> Option<String> {
    let [leaves, reference] =
        [leaves, reference].map(|all| all.into_iter().map(|leaf| leaf.0).collect::<Vec<_>>());
    first_difference(&leaves, &reference, 0.002)
}
