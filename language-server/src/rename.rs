//! Gives a name another spelling in every file that uses it, unless that would change what any name means.

use crate::files::{Files, Open};
use crate::references::{Mention, Place, mentions, place, views_with};
use crate::view::View;
use arrc_syntax::lossless::{Shape, Tree};
use arrc_syntax::token::{Kind, Token};
use arrc_syntax::{Class, Diagnostic, Span};
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

pub fn rename(view: &View, offset: u32, new: &str, files: &Files) -> Result<Value, String> {
    let is_name = |text: &str| matches!(&arrc_syntax::tokens(view.file, text)[0], Token { kind: Kind::Name, text: all, .. } if *all == text);
    let word = view
        .word_at(offset)
        .filter(|word| is_name(view.sources.text(*word)))
        .ok_or("There is no name here.")?;
    if !is_name(new) {
        return Err(format!("`{new}` is not a name."));
    }
    let old = view.sources.text(word);
    let views = views_with(old, view.name(), files);
    let found: Vec<(Place, Mention)> = mentions(&views, place(view, word)).into_iter().collect();
    if found.is_empty() {
        return Err(format!(
            "`{old}` is a field, or nothing here binds or uses it."
        ));
    }
    let (mut changes, mut renamed, mut expected) = (Map::new(), files.clone(), BTreeSet::new());
    for group in found.chunk_by(|left, right| left.0.0 == right.0.0) {
        let ((name, _), Mention { view, span }) = &group[0];
        if view.sources.in_prelude(*span) {
            return Err(format!(
                "`{old}` belongs to the prelude, or to one of its module types."
            ));
        }
        if let Some(place) = view
            .diagnostics
            .iter()
            .filter(|error| error.class == Class::Syntax)
            .find_map(Diagnostic::span)
        {
            return Err(format!(
                "Mend the syntax error at {} first. It may hide uses.",
                view.sources.location(place)
            ));
        }
        let source = &view.sources.file(span.file).text;
        let parsed = arrc_syntax::parse(span.file, source);
        let (tree, mut edits, mut text, mut copied) = (parsed.lossless(), vec![], String::new(), 0);
        for (_, Mention { view, span }) in group {
            let replacement = if is_also_field(&tree, *span) {
                format!("{old} = {new}")
            } else {
                new.into()
            };
            text = text + &source[copied..span.start as usize] + &replacement;
            copied = span.end as usize;
            expected.insert((name.clone(), (text.len() - new.len()) as u32));
            edits.push(json!({"range": view.range(*span), "newText": replacement}));
        }
        changes.insert(files.uri(name), edits.into());
        renamed.open.insert(
            name.to_string(),
            Open {
                uri: files.uri(name),
                text: (text + &source[copied..]).into(),
            },
        );
    }

    // The renamed files may also hide a name from those that never mention the old one.
    let errors = |views: &[View]| {
        views
            .iter()
            .flat_map(|view| &view.diagnostics)
            .filter(|error| error.is_error())
            .count()
    };
    let after = views_with(new, view.name(), &renamed);
    let before: Vec<View> = after
        .iter()
        .filter_map(|view| Some(View::new(view.name(), &files.text(view.name())?, files)))
        .collect();
    let start = expected.first().expect("something was found").clone();
    if !mentions(&after, start).keys().eq(&expected) || errors(&after) > errors(&before) {
        return Err(format!("`{new}` would clash with another name."));
    }
    Ok(json!({"changes": changes}))
}

/// As in `{x, y}`, which must become `{x = new, y}`.
fn is_also_field(tree: &Tree, span: Span) -> bool {
    let at = tree
        .tokens
        .partition_point(|token| token.span.start < span.start);
    let brackets = tree
        .around(at)
        .filter(|node| node.shape == Some(Shape::Brackets))
        .last();
    brackets.is_some_and(|node| {
        tree.first_token(node).is("{") && ["{", ","].iter().any(|mark| tree.tokens[at - 1].is(mark))
    })
}
