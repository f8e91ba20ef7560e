//! What a name is: its type where it stands, and the comment over its declaration.

use crate::view::View;
use serde_json::{Value, json};

pub fn hover(view: &View, offset: u32) -> Option<Value> {
    let (word, index) = (view.word_at(offset)?, &view.index);
    let home = index.references.get(&word).copied().unwrap_or(word);
    // A qualified name or an operator in parentheses has its type as a whole.
    let around = index
        .types
        .iter()
        .filter(|(span, _)| span.contains(word.file, word.start) && span.end <= word.end + 1);
    let sized = around
        .min_by_key(|(span, _)| span.end - span.start)
        .map(|(span, ty)| (*span, ty));
    let typed = sized.or_else(|| {
        Some((
            word,
            index
                .skeletons
                .get(&word)
                .or(index.types.get(&home))
                .or(index.skeletons.get(&home))?,
        ))
    });
    let (span, head) = match typed {
        Some((span, ty)) => (span, format!("{} : {ty}", view.sources.text(span))),
        None => (word, view.sources.declaring_line(home)?.into()),
    };
    let text = format!(
        "```futhark\n{head}\n```\n\n{}",
        view.sources.comment_above(home)
    );
    Some(
        json!({"contents": {"kind": "markdown", "value": text.trim_end()}, "range": view.range(span)}),
    )
}
