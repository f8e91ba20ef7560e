//! What may be written at the cursor. A name that nothing binds is put there, and the checks say what they know.

use crate::files::Files;
use crate::view::View;
use arrc_front::index::{Candidate, CandidateKind};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const UNBOUND: &str = "name'under'the'cursor";

/// For the end of a text: how many bytes of a name are there, and the names that start with them.
pub fn completions(name: &str, text: &str) -> (usize, Vec<String>) {
    let typed = &text[start_of_name(text)..];
    let items = complete(name, (text, ""), &Files::default());
    (
        typed.len(),
        items
            .iter()
            .filter_map(|item| item["label"].as_str())
            .filter(|label| label.starts_with(typed))
            .map(String::from)
            .collect(),
    )
}

fn start_of_name(text: &str) -> usize {
    text.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '\'')
        .len()
}

/// The cursor is between the two parts of the file's text.
pub fn complete(name: &str, (before, after): (&str, &str), files: &Files) -> Vec<Value> {
    let start = start_of_name(before);
    // The user is writing a number.
    let stem = before[..start]
        .strip_suffix('.')
        .map_or(&before[start..], |before| {
            before.rsplit([' ', '(', '[']).next().unwrap_or(before)
        });
    if !stem.is_empty() && stem.bytes().all(|byte| byte.is_ascii_digit()) {
        return vec![];
    }
    let trial = View::new(name, &[&before[..start], UNBOUND, after].concat(), files);
    let found = trial
        .index
        .candidates
        .iter()
        .filter(|(span, _)| span.file == trial.file && span.start as usize == start);
    let candidates = found
        .flat_map(|(_, all)| all)
        .filter(|candidate| candidate.name.starts_with(char::is_alphanumeric));
    let distinct: BTreeMap<&str, &Candidate> = candidates
        .map(|candidate| (&*candidate.name, candidate))
        .collect();
    distinct
        .into_values()
        .map(|candidate| item(candidate, &trial))
        .collect()
}

/// The numbers are the protocol's `CompletionItemKind`s.
fn item(Candidate { name, kind }: &Candidate, view: &View) -> Value {
    match kind {
        CandidateKind::Value(home) => {
            let ty = view
                .index
                .types
                .get(home)
                .or(view.index.skeletons.get(home))
                .map(String::as_str);
            let head = || view.sources.declaring_line(*home)?.split(" =").next();
            let detail = ty.or_else(head).unwrap_or("");
            let is_variable = ty.is_some_and(|ty| !ty.contains("->"));
            let documentation =
                json!({"kind": "markdown", "value": view.sources.comment_above(*home)});
            json!({"label": name, "kind": if is_variable { 6 } else { 3 }, "detail": detail, "documentation": documentation})
        }
        CandidateKind::Field(ty) => json!({"label": name, "kind": 5, "detail": ty}),
        CandidateKind::Module => json!({"label": name, "kind": 9}),
        CandidateKind::Type => json!({"label": name, "kind": 22}),
        CandidateKind::ModuleType => json!({"label": name, "kind": 8}),
    }
}
