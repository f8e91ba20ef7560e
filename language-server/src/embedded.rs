//! The server's answers, for an editor in the same process whose files are all in memory, as the playground's is.

use crate::files::{Files, Open};
use crate::view::View;
use crate::{completion, hints, hover};
use arrc_pipeline::Note;
use arrc_syntax::{Diagnostic, SourceMap};
use serde_json::Value;
use std::collections::BTreeMap;

/// One checked file. Positions and answers are the protocol's.
pub struct Embedded {
    view: View,
    files: Files,
}

impl Embedded {
    /// `texts` has the file of this name, and all that it may import.
    pub fn new(name: &str, texts: &BTreeMap<String, String>) -> Self {
        let open = |(name, text): (&String, &String)| {
            (
                name.clone(),
                Open {
                    uri: name.clone(),
                    text: text.as_str().into(),
                },
            )
        };
        let files = Files {
            open: texts.iter().map(open).collect(),
            has_no_disk: true,
            ..Files::default()
        };
        let view = View::new(name, texts.get(name).map_or("", String::as_str), &files);
        Self { view, files }
    }

    pub fn diagnostics(&self) -> (&[Diagnostic], &SourceMap) {
        (&self.view.diagnostics, &self.view.sources)
    }

    pub fn hover(&self, position: &Value) -> Option<Value> {
        hover::hover(&self.view, self.view.offset(position)?)
    }

    pub fn complete(&self, position: &Value) -> Vec<Value> {
        let Self { view, files } = self;
        view.offset(position).map_or(Vec::new(), |offset| {
            completion::complete(view.name(), view.text().split_at(offset as usize), files)
        })
    }

    /// The types that the file does not state, and what the notes say of its lines.
    pub fn hints(&self, notes: &[Note]) -> Vec<Value> {
        let whole = self.view.whole();
        [
            hints::types(&self.view, whole),
            hints::explanations(&self.view, whole, notes),
        ]
        .concat()
    }

    /// `None` if the file does not parse.
    pub fn formatted(&self) -> Option<String> {
        arrc_syntax::format(self.view.file, self.view.text()).ok()
    }
}
