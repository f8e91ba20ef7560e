//! What the compiler can tell of a program without running it. Places are lines and columns.

use arrc_pipeline::{
    Compilation, Compiler, Diagnostic, Explainer, Observer, Options, Source, SourceMap, Span,
    Stage, Step,
};
use arrc_values::Location;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use wasm_bindgen::prelude::*;

const FILE: &str = "main.fut";

pub fn compile<T>(
    text: &str,
    options: &Options,
    observer: &mut dyn Observer,
    goal: impl FnOnce(Compiler, &Source) -> Compilation<T>,
) -> Compilation<T> {
    goal(
        Compiler {
            options,
            loader: &BTreeMap::new(),
            observer,
        },
        &Source {
            name: FILE.into(),
            text: text.into(),
        },
    )
}

fn place(location: &Location) -> Value {
    let place = [
        location.line,
        location.column,
        location.end_line,
        location.end_column,
    ];
    json!((&*location.file == FILE).then_some(place))
}

pub fn describe(diagnostics: &[Diagnostic], sources: &SourceMap) -> Value {
    let one = |diagnostic: &Diagnostic| {
        let labels = diagnostic.labels.iter();
        let labels =
            labels.map(|label| json!({ "place": place(&sources.location(label.span)), "message": label.message }));
        json!({
            "isError": diagnostic.is_error(),
            "message": diagnostic.message,
            "rendered": diagnostic.render(sources),
            "labels": labels.collect::<Value>(),
        })
    };
    diagnostics.iter().map(one).collect()
}

struct Types(Vec<(Span, String)>);

impl Observer for Types {
    fn after(&mut self, _: &Step, program: &dyn Stage) -> ControlFlow<()> {
        if self.0.is_empty() {
            self.0 = program.types();
        }
        ControlFlow::Continue(())
    }
}

/// The diagnostics, the entry points and the types of names.
#[wasm_bindgen]
pub fn check(text: &str) -> String {
    let (options, mut types) = (
        Options {
            optimise: false,
            ..Options::default()
        },
        Types(Vec::new()),
    );
    let Compilation {
        output,
        diagnostics,
        sources,
    } = compile(text, &options, &mut types, |compiler, source| {
        compiler.compile(source, arrc_api::Route::Interpreter)
    });
    let entries = output.ok().map(|(plan, _)| {
        let entries = plan.entries.iter().map(|entry| {
            let (name, signature) = (&entry.name, &entry.signature);
            let parameters =
                signature.parameters.iter().map(|each| json!({ "name": each.name, "type": each.ty.to_string() }));
            json!({ "name": name, "signature": signature.to_string(), "parameters": parameters.collect::<Value>() })
        });
        entries.collect::<Value>()
    });
    let types = types
        .0
        .iter()
        .map(|(span, ty)| (place(&sources.location(*span)), ty));
    let types: Value = types
        .filter(|(place, _)| !place.is_null())
        .map(|(place, ty)| json!({ "place": place, "type": ty }))
        .collect();
    json!({ "diagnostics": describe(&diagnostics, &sources), "entries": entries, "types": types })
        .to_string()
}

/// Keeps every step, with its listing if that differs from the one before.
struct Steps {
    previous: String,
    steps: Vec<Value>,
    explainer: Explainer,
}

impl Observer for Steps {
    fn now(&self) -> f64 {
        crate::now()
    }

    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        let listing = program.listing();
        let places = listing
            .locations
            .iter()
            .map(|location| location.as_ref().map_or(Value::Null, place));
        let changed = (listing.text != self.previous)
            .then(|| json!({ "text": listing.text, "places": places.collect::<Value>() }));
        self.steps
            .push(json!({ "name": step.name, "language": step.language, "seconds": step.seconds, "listing": changed }));
        self.previous = listing.text;
        self.explainer.after(step, program)
    }
}

/// Every pass with what it gave, and then the kernels and the host plan.
#[wasm_bindgen]
pub fn inspect(text: &str) -> String {
    let mut steps = Steps {
        previous: text.into(),
        steps: Vec::new(),
        explainer: Explainer::default(),
    };
    let Compilation {
        output,
        diagnostics,
        sources,
    } = compile(text, &Options::default(), &mut steps, |compiler, source| {
        compiler.plan(source)
    });
    let kernels = output.iter().flat_map(|plan| &plan.kernels).map(|kernel| {
        let place = kernel.location.as_ref().map(place);
        json!({ "name": kernel.name, "summary": kernel.summary, "place": place, "source": kernel.source })
    });
    let notes = steps.explainer.notes().into_iter();
    let notes = notes.map(
        |note| json!({ "place": place(&note.location), "topic": note.topic, "text": note.text }),
    );
    json!({
        "diagnostics": describe(&diagnostics, &sources),
        "notes": notes.collect::<Value>(),
        "steps": steps.steps,
        "kernels": kernels.collect::<Value>(),
        "plan": output.as_ref().ok().map(ToString::to_string),
    })
    .to_string()
}

struct Tables<'a> {
    step: &'a str,
    tables: Value,
}

impl Observer for Tables<'_> {
    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        if step.name != self.step {
            return ControlFlow::Continue(());
        }
        let tables = program.tables().into_iter().map(|table| {
            let (analysis, relation, about, rules) = (table.analysis, table.relation, table.about, "");
            json!({ "analysis": analysis, "relation": relation, "about": about, "rules": rules, "columns": table.columns, "rows": table.rows })
        });
        self.tables = tables.collect();
        ControlFlow::Break(())
    }
}

/// The analyses' relations for the program as it is after a step.
#[wasm_bindgen]
pub fn relations(text: &str, step: &str) -> String {
    let mut tables = Tables {
        step,
        tables: json!([]),
    };
    compile(
        text,
        &Options::default(),
        &mut tables,
        |compiler, source| compiler.plan(source),
    );
    tables.tables.to_string()
}
