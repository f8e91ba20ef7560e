//! What each pass makes of a program.

use super::project::Project;
use super::worker::now;
use arrc_pipeline::{Compilation, Explainer, Observer, Options, Route, Stage, Step};
use serde_json::{Value, json};
use std::ops::ControlFlow;
use wasm_bindgen::prelude::*;

/// Keeps every step, with its listing if that differs from the one before.
struct Steps<'a> {
    project: &'a Project,
    previous: String,
    steps: Vec<Value>,
    explainer: Explainer,
}

impl Observer for Steps<'_> {
    fn now(&self) -> f64 {
        now()
    }

    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        let listing = program.listing();
        let places = listing.locations.iter().map(|location| {
            location
                .as_ref()
                .map_or(Value::Null, |own| self.project.place(own))
        });
        let changed = (listing.text != self.previous)
            .then(|| json!({ "text": listing.text, "places": places.collect::<Value>() }));
        self.steps.push(json!({ "name": step.name, "language": step.language, "seconds": step.seconds, "listing": changed }));
        self.previous = listing.text;
        self.explainer.after(step, program)
    }
}

pub fn route(for_device: bool) -> Route {
    if for_device {
        Route::Device
    } else {
        Route::Processor
    }
}

/// Every pass with what it gave, and then the kernels and the host's code.
#[wasm_bindgen]
pub fn inspect(project: &Project, for_device: bool) -> String {
    let mut steps = Steps {
        project,
        previous: String::new(),
        steps: Vec::new(),
        explainer: Explainer::default(),
    };
    let Compilation {
        output,
        diagnostics,
        sources,
    } = project.compile(&Options::default(), &mut steps, |compiler, source| {
        compiler.compile(source, route(for_device))
    });
    let plan = output.ok().map(|(plan, _)| plan);
    let kernels = plan.iter().flat_map(|plan| &plan.kernels).map(|kernel| {
        let place = kernel.location.as_ref().map(|own| project.place(own));
        json!({ "name": kernel.name, "summary": kernel.summary, "place": place, "source": kernel.source })
    });
    let notes = steps.explainer.notes().into_iter();
    let notes = notes.map(|note| json!({ "place": project.place(&note.location), "topic": note.topic, "text": note.text }));
    json!({
        "diagnostics": project.describe(&diagnostics, &sources),
        "notes": notes.collect::<Value>(),
        "steps": steps.steps,
        "kernels": kernels.collect::<Value>(),
        "plan": plan.as_ref().map(ToString::to_string),
    })
    .to_string()
}
