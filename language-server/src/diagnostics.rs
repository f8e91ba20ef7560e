//! Errors and warnings, and the quick fixes that their hints have.

use crate::files::Files;
use crate::view::{View, touches};
use arrc_syntax::{Diagnostic, Span};
use serde_json::{Value, json};

/// An imported file's warnings are left to that file.
pub fn diagnostics(view: &View, files: &Files) -> Vec<Value> {
    let is_shown = |diagnostic: &&Diagnostic| {
        diagnostic.is_error() || diagnostic.span().is_none_or(|span| span.file == view.file)
    };
    view.diagnostics
        .iter()
        .filter(is_shown)
        .map(|diagnostic| describe(diagnostic, view, files))
        .collect()
}

fn describe(diagnostic: &Diagnostic, view: &View, files: &Files) -> Value {
    let mut message = diagnostic.message.clone();
    let span = match diagnostic.span() {
        Some(own) if own.file == view.file => own,
        Some(other) => {
            message = format!("{}: {message}", view.sources.location(other));
            import_of(other, view)
        }
        None => Span {
            end: 0,
            ..view.whole()
        },
    };
    message.extend(diagnostic.notes.iter().map(|note| format!("\n{note}")));
    message.extend(diagnostic.hint.iter().map(|hint| format!("\nhint: {hint}")));
    let labels = diagnostic
        .labels
        .iter()
        .filter(|label| !label.message.is_empty() || label.span != span);
    let related = labels.filter_map(|label| {
        let message = if label.message.is_empty() {
            "the error is here"
        } else {
            &label.message
        };
        Some(json!({"location": view.location(label.span, files)?, "message": message}))
    });
    json!({
        "range": view.range(span),
        "severity": if diagnostic.is_error() { 1 } else { 2 },
        "code": diagnostic.class.name(),
        "source": "arrc",
        "message": message,
        "relatedInformation": related.collect::<Vec<_>>(),
    })
}

/// The import in this file that leads to another. Each file was first read by a file that came before it.
fn import_of(mut place: Span, view: &View) -> Span {
    while place.file != view.file {
        let start = Span {
            start: 0,
            end: 0,
            ..place
        };
        let import = view
            .index
            .references
            .iter()
            .find(|(import, target)| **target == start && import.file < place.file);
        place = import.map_or(
            Span {
                end: 0,
                ..view.whole()
            },
            |(import, _)| *import,
        );
    }
    place
}

pub fn quick_fixes(view: &View, range: Span, files: &Files) -> Vec<Value> {
    let is_near =
        |diagnostic: &&Diagnostic| diagnostic.span().is_some_and(|span| touches(span, range));
    let fix = |diagnostic: &Diagnostic| {
        let edits = diagnostic
            .edits
            .iter()
            .map(|(span, text)| json!({"range": view.range(*span), "newText": text}));
        json!({
            "title": diagnostic.hint,
            "kind": "quickfix",
            "diagnostics": [describe(diagnostic, view, files)],
            "edit": {"changes": {files.uri(view.name()): edits.collect::<Vec<_>>()}},
        })
    };
    view.diagnostics
        .iter()
        .filter(is_near)
        .filter(|diagnostic| !diagnostic.edits.is_empty())
        .map(fix)
        .collect()
}
