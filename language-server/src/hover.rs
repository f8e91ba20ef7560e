//! What a name is: its type where it stands, and the comment over its declaration.

use crate::view::View;
use arrc_syntax::{SourceMap, Span};
use serde_json::{Value, json};

const DECLARING: [&str; 9] = [
    "def", "entry", "let", "val", "type", "type~", "type^", "module", "local",
];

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
        None => (word, declaration(&view.sources, home)?.into()),
    };
    let text = format!(
        "```futhark\n{head}\n```\n\n{}",
        comment(&view.sources, home)
    );
    Some(
        json!({"contents": {"kind": "markdown", "value": text.trim_end()}, "range": view.range(span)}),
    )
}

/// The first line of the declaration that binds this name. A parameter has none.
pub fn declaration(sources: &SourceMap, name: Span) -> Option<&str> {
    let file = sources.file(name.file);
    let line = file.position(name.start).0;
    let before = &file.text[file.offset(line, 1)? as usize..name.start as usize];
    let mut words = before.trim_end_matches('(').split_whitespace().peekable();
    (words.peek().is_some() && words.all(|word| DECLARING.contains(&word)))
        .then(|| file.line(line).trim())
}

/// The comment lines directly over a declaration, up to any test block.
pub fn comment(sources: &SourceMap, name: Span) -> String {
    let file = sources.file(name.file);
    let last = if declaration(sources, name).is_some() {
        file.position(name.start).0
    } else {
        0
    };
    let above = (1..last)
        .rev()
        .map(|line| file.line(line).trim())
        .skip_while(|line| line.starts_with("#["));
    let lines: Vec<&str> = above.map_while(|line| line.strip_prefix("--")).collect();
    let lines = lines.into_iter().rev().map(|line| {
        line.strip_prefix(" | ")
            .or(line.strip_prefix(' '))
            .unwrap_or(line)
    });
    lines
        .take_while(|line| *line != "==")
        .collect::<Vec<_>>()
        .join("\n")
}
