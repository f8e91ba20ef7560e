//! Inlay hints: the types that the program does not state, and what became of each line.

use crate::view::{View, touches};
use arrc_pipeline::Note;
use arrc_syntax::Span;
use arrc_syntax::lossless::{Shape, Tree};
use serde_json::{Value, json};

/// A longer type hides the code. Hovering shows it whole.
const LONGEST_TYPE: usize = 40;

pub fn types(view: &View, range: Span) -> Vec<Value> {
    let parsed = arrc_syntax::parse(view.file, view.text());
    let tree = parsed.lossless();
    let binders = view
        .index
        .skeletons
        .iter()
        .filter(|(span, _)| touches(**span, range) && is_bare(&tree, **span));
    let typed =
        binders.map(|(span, skeleton)| (span, view.index.types.get(span).unwrap_or(skeleton)));
    let shown = typed.filter(|(_, ty)| !ty.contains("->") && ty.chars().count() <= LONGEST_TYPE);
    shown
        .map(
            |(span, ty)| json!({"position": view.position(span.file, span.end), "label": format!(": {ty}"), "kind": 1}),
        )
        .collect()
}

/// Whether a binder is in a pattern with no annotation.
fn is_bare(tree: &Tree, span: Span) -> bool {
    let at = tree
        .tokens
        .partition_point(|token| token.span.start < span.start);
    let owner = tree
        .around(at)
        .filter_map(|node| node.shape)
        .filter(|shape| *shape != Shape::Brackets)
        .last();
    at > 0
        && !matches!(owner, Some(Shape::Item | Shape::Tight))
        && !["def", "entry", "val", "["]
            .iter()
            .any(|word| tree.tokens[at - 1].is(word))
}

/// One hint at the end of each line that has notes, with their topics. Its tooltip has the sentences.
pub fn explanations(view: &View, range: Span, notes: &[Note]) -> Vec<Value> {
    let file = view.sources.file(view.file);
    let own: Vec<&Note> = notes
        .iter()
        .filter(|note| note.location.file == file.name)
        .collect();
    let hint = |notes: &[&Note]| {
        let end = file
            .offset(notes[0].location.line, u32::MAX)
            .filter(|end| (range.start..=range.end).contains(end))?;
        let mut topics: Vec<&str> = notes.iter().map(|note| note.topic).collect();
        topics.sort_unstable();
        topics.dedup();
        let sentences: Vec<String> = notes
            .iter()
            .map(|note| format!("{}: {}", note.topic, note.text))
            .collect();
        let position = view.position(view.file, end);
        Some(
            json!({"position": position, "label": topics.join(", "), "tooltip": sentences.join("\n"), "paddingLeft": true}),
        )
    };
    own.chunk_by(|left, right| left.location.line == right.location.line)
        .filter_map(hint)
        .collect()
}
