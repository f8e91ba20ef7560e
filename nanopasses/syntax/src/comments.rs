//! What the text around a declared name says of it.

use crate::source::{SourceMap, Span};

const DECLARING: [&str; 9] = [
    "def", "entry", "let", "val", "type", "type~", "type^", "module", "local",
];

impl SourceMap {
    /// The first line of the declaration that binds this name. A parameter has none.
    pub fn declaring_line(&self, name: Span) -> Option<&str> {
        let file = self.file(name.file);
        let line = file.position(name.start).0;
        let before = &file.text[file.offset(line, 1)? as usize..name.start as usize];
        let mut words = before.trim_end_matches('(').split_whitespace().peekable();
        (words.peek().is_some() && words.all(|word| DECLARING.contains(&word)))
            .then(|| file.line(line).trim())
    }

    /// The comment lines directly over a declaration, up to any test block.
    pub fn comment_above(&self, name: Span) -> String {
        let file = self.file(name.file);
        let last = if self.declaring_line(name).is_some() {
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
}
