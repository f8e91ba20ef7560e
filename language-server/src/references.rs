//! Where a name is bound, and every place that means the same thing.

use crate::files::Files;
use crate::view::View;
use arrc_syntax::Span;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;

/// A file's name and an offset in it. Unlike a span, it is the same in every view.
pub type Place = (Arc<str>, u32);

/// Behind a module type's name, this is the module's own, if only one module is matched with it.
pub fn definition(view: &View, offset: u32, files: &Files) -> Option<Value> {
    let word = view.word_at(offset)?;
    let home = view.index.references.get(&word).copied().unwrap_or(word);
    let suppliers: Vec<Span> = view
        .index
        .matches
        .iter()
        .filter(|pair| pair.0 == home)
        .map(|pair| pair.1)
        .collect();
    let supplied = if let [only] = suppliers[..] {
        view.location(only, files)
    } else {
        None
    };
    supplied.or_else(|| view.location(home, files))
}

/// The views of the files that may use a name: the one at hand, and those that import something and have the word.
pub fn views_with(word: &str, own: &str, files: &Files) -> Vec<View> {
    let view = |name: String| {
        let text = files
            .text(&name)
            .filter(|text| name == own || text.contains(word) && text.contains("import"))?;
        Some(View::new(&name, &text, files))
    };
    files.all().into_iter().filter_map(view).collect()
}

pub fn place(view: &View, span: Span) -> Place {
    (view.sources.file(span.file).name.clone(), span.start)
}

/// One mention of a name, with a view that has its file.
#[derive(Clone, Copy)]
pub struct Mention<'v> {
    pub view: &'v View,
    pub span: Span,
}

/// All that uses and module types tie to a name, and the name itself unless nothing is known of it.
pub fn mentions(views: &[View], start: Place) -> BTreeMap<Place, Mention<'_>> {
    let mut ties: BTreeMap<Place, Vec<Mention>> = BTreeMap::new();
    for view in views {
        let uses = view
            .index
            .references
            .iter()
            .map(|(used, home)| (*used, *home));
        let binders = view.index.skeletons.keys().map(|binder| (*binder, *binder));
        for (one, other) in uses
            .chain(binders)
            .chain(view.index.matches.iter().copied())
        {
            ties.entry(place(view, one))
                .or_default()
                .push(Mention { view, span: other });
            ties.entry(place(view, other))
                .or_default()
                .push(Mention { view, span: one });
        }
    }
    let (mut found, mut pending) = (BTreeMap::new(), vec![start]);
    while let Some(current) = pending.pop() {
        for mention in ties.remove(&current).into_iter().flatten() {
            let next = place(mention.view, mention.span);
            found.insert(next.clone(), mention);
            pending.push(next);
        }
    }
    found
}

pub fn references(
    view: &View,
    offset: u32,
    with_binders: bool,
    files: &Files,
) -> Option<Vec<Value>> {
    let word = view.word_at(offset)?;
    let views = views_with(view.sources.text(word), view.name(), files);
    let is_wanted =
        |Mention { view, span }: &Mention| with_binders || view.index.references.contains_key(span);
    let found = mentions(&views, place(view, word))
        .into_values()
        .filter(is_wanted);
    Some(
        found
            .filter_map(|Mention { view, span }| view.location(span, files))
            .collect(),
    )
}
