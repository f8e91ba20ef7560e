//! The page's documents, one of which is being worked on. Places are lines and columns in that one.

use arrc_pipeline::{
    Compilation, Compiler, Diagnostic, Observer, Options, Refusal, Route, Source, SourceMap,
    diagnose,
};
use arrc_values::{Failure, FailureKind, Location, Signature};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
#[derive(Clone)]
pub struct Project {
    pub(crate) name: String,
    pub(crate) texts: BTreeMap<String, String>,
}

#[wasm_bindgen]
impl Project {
    #[wasm_bindgen(constructor)]
    pub fn new(name: String, names: Vec<String>, texts: Vec<String>) -> Project {
        Self {
            name,
            texts: names.into_iter().zip(texts).collect(),
        }
    }
}

impl Project {
    pub fn compile<T>(
        &self,
        options: &Options,
        observer: &mut dyn Observer,
        goal: impl FnOnce(Compiler, &Source) -> Compilation<T>,
    ) -> Compilation<T> {
        let source = Source {
            name: self.name.clone(),
            text: self.texts.get(&self.name).cloned().unwrap_or_default(),
        };
        goal(
            Compiler {
                options,
                loader: &self.texts,
                observer,
            },
            &source,
        )
    }

    /// Each entry point with its signature, by the shortest way that finds every error.
    pub fn entries(&self) -> Compilation<Vec<(String, Signature)>> {
        let options = Options {
            optimise: false,
            ..Options::default()
        };
        let Compilation {
            output,
            diagnostics,
            sources,
        } = self.compile(&options, &mut (), |compiler, source| {
            compiler.compile(source, Route::Interpreter)
        });
        let named = |(plan, _): (arrc_pipeline::Plan, _)| {
            plan.entries
                .into_iter()
                .map(|entry| (entry.name, entry.signature))
                .collect()
        };
        Compilation {
            output: output.map(named),
            diagnostics,
            sources,
        }
    }

    /// An error is a sentence.
    pub fn signature(&self, entry: &str) -> Result<Signature, String> {
        let mut entries = self.entries().output.into_iter().flatten();
        let found = entries.find_map(|(name, signature)| (name == entry).then_some(signature));
        found.ok_or_else(|| format!("The program has an error, or no entry point `{entry}`."))
    }

    pub fn place(&self, location: &Location) -> Value {
        let place = [
            location.line,
            location.column,
            location.end_line,
            location.end_column,
        ];
        json!((*location.file == self.name).then_some(place))
    }

    pub fn describe(&self, diagnostics: &[Diagnostic], sources: &SourceMap) -> Value {
        let place = |span| self.place(&sources.location(span));
        let one = |diagnostic: &Diagnostic| {
            let labels = diagnostic
                .labels
                .iter()
                .map(|label| json!({ "place": place(label.span), "message": label.message }));
            let edits = diagnostic
                .edits
                .iter()
                .map(|(span, text)| json!({ "place": place(*span), "text": text }));
            json!({
                "isError": diagnostic.is_error(),
                "message": diagnostic.message,
                "hint": diagnostic.hint,
                "file": diagnostic.span().map(|span| sources.location(span).file),
                "rendered": diagnostic.render(sources),
                "labels": labels.collect::<Value>(),
                "edits": edits.collect::<Value>(),
            })
        };
        diagnostics.iter().map(one).collect()
    }

    /// The JSON of a `Refusal`.
    pub fn refusal(&self, failure: &Failure, sources: &SourceMap) -> String {
        let diagnostics = self.describe(&[diagnose(failure, sources)], sources);
        json!({ "diagnostics": diagnostics, "cause": format!("{:?}", failure.kind).to_ascii_lowercase() })
            .to_string()
    }

    pub fn accepted<T>(
        &self,
        Compilation {
            output,
            diagnostics,
            sources,
        }: Compilation<T>,
    ) -> Result<(T, SourceMap), String> {
        let cause = match output {
            Ok(output) => return Ok((output, sources)),
            Err(Refusal::NoSuchEntry(_)) => {
                let message = "There is no entry point to run. Define `main`, or declare a function with `entry`.";
                return Err(self.refusal(&Failure::new(FailureKind::Usage, message), &sources));
            }
            Err(Refusal::Unsupported) => "limit",
            Err(_) => "program",
        };
        Err(
            json!({ "diagnostics": self.describe(&diagnostics, &sources), "cause": cause })
                .to_string(),
        )
    }
}
