//! What the editor asks. The answers are the language server's, in its protocol's terms.

use super::project::Project;
use arrc_language_server::Embedded;
use arrc_pipeline::{Diagnostic, Explainer, Options, Route};
use arrc_values::Signature;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

/// A project, checked.
#[wasm_bindgen]
pub struct Examined {
    project: Project,
    server: Embedded,
}

fn position(line: u32, character: u32) -> Value {
    json!({ "line": line, "character": character })
}

fn entry((name, signature): (String, Signature)) -> Value {
    let parameters = signature
        .parameters
        .iter()
        .map(|each| json!({ "name": each.name, "type": each.ty.to_string() }));
    json!({ "name": name, "heading": signature.to_string(), "signature": signature, "parameters": parameters.collect::<Value>() })
}

#[wasm_bindgen]
impl Examined {
    #[wasm_bindgen(constructor)]
    pub fn new(project: &Project) -> Examined {
        Self {
            server: Embedded::new(&project.name, &project.texts),
            project: project.clone(),
        }
    }

    /// The diagnostics, the entry points, the hints of types, and the documents that it imports.
    pub fn check(&self) -> String {
        let Self { project, server } = self;
        let (found, sources) = server.diagnostics();
        let (diagnostics, entries) = if found.iter().any(Diagnostic::is_error) {
            (project.describe(found, sources), None)
        } else {
            let compiled = project.entries();
            (
                project.describe(&compiled.diagnostics, &compiled.sources),
                compiled.output.ok(),
            )
        };
        let entries = entries.map(|all| all.into_iter().map(entry).collect::<Value>());
        let imports = project
            .texts
            .keys()
            .filter(|name| **name != project.name && sources.find(name).is_some());
        let imports: Vec<&String> = imports.collect();
        json!({ "diagnostics": diagnostics, "entries": entries, "hints": server.hints(&[]), "imports": imports }).to_string()
    }

    /// With the hints of what became of each line, which take a whole compilation for each side.
    pub fn hints(&self) -> String {
        let mut explainer = Explainer::default();
        for route in [Route::Placed, Route::Device] {
            self.project
                .compile(&Options::default(), &mut explainer, |compiler, source| {
                    compiler.compile(source, route)
                });
        }
        Value::from(self.server.hints(&explainer.notes())).to_string()
    }

    pub fn hover(&self, line: u32, character: u32) -> String {
        Value::from(self.server.hover(&position(line, character))).to_string()
    }

    pub fn complete(&self, line: u32, character: u32) -> String {
        Value::from(self.server.complete(&position(line, character))).to_string()
    }

    pub fn formatted(&self) -> Option<String> {
        self.server.formatted()
    }
}
