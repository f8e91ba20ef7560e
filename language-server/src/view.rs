//! One file as the compiler saw it, and its places in the protocol's terms: lines from 0, and UTF-16 columns.

use crate::files::Files;
use arrc_front::index::Index;
use arrc_pipeline::{Examination, Source, examine};
use arrc_syntax::token::Kind;
use arrc_syntax::{Diagnostic, FileId, SourceMap, Span};
use serde_json::{Value, json};

pub struct View {
    pub file: FileId,
    pub sources: SourceMap,
    pub diagnostics: Vec<Diagnostic>,
    pub index: Index,
}

impl View {
    pub fn new(name: &str, text: &str, files: &Files) -> Self {
        let Examination {
            diagnostics,
            sources,
            index,
        } = examine(
            &Source {
                name: name.into(),
                text: text.into(),
            },
            files,
        );
        Self {
            file: sources.find(name).expect("the main file is read first"),
            sources,
            diagnostics,
            index,
        }
    }

    pub fn name(&self) -> &str {
        &self.sources.file(self.file).name
    }

    pub fn text(&self) -> &str {
        &self.sources.file(self.file).text
    }

    /// A position past the end of its line or file means that end.
    pub fn offset(&self, position: &Value) -> Option<u32> {
        let file = self.sources.file(self.file);
        let (line, units) = (
            u32::try_from(position["line"].as_u64()?)
                .ok()?
                .saturating_add(1),
            position["character"].as_u64()?,
        );
        let ends = file.line(line).chars().scan(0, |end, character| {
            *end += character.len_utf16() as u64;
            Some(*end)
        });
        let column = ends.take_while(|end| *end <= units).count() as u32 + 1;
        Some(file.offset(line, column).unwrap_or(file.text.len() as u32))
    }

    pub fn position(&self, file: FileId, offset: u32) -> Value {
        let file = self.sources.file(file);
        let (line, column) = file.position(offset);
        let units: usize = file
            .line(line)
            .chars()
            .take(column as usize - 1)
            .map(char::len_utf16)
            .sum();
        json!({"line": line - 1, "character": units})
    }

    pub fn range(&self, span: Span) -> Value {
        json!({"start": self.position(span.file, span.start), "end": self.position(span.file, span.end)})
    }

    /// The prelude is in no file that an editor could open.
    pub fn location(&self, span: Span, files: &Files) -> Option<Value> {
        let uri = || files.uri(&self.sources.file(span.file).name);
        (!self.sources.in_prelude(span)).then(|| json!({"uri": uri(), "range": self.range(span)}))
    }

    /// The name, operator or literal under the cursor, or else one that ends there.
    pub fn word_at(&self, offset: u32) -> Option<Span> {
        let tokens = arrc_syntax::tokens(self.file, self.text());
        let words = tokens
            .iter()
            .filter(|token| !matches!(token.kind, Kind::Fixed | Kind::End));
        words
            .map(|token| token.span)
            .rfind(|span| span.start <= offset && offset <= span.end)
    }

    pub fn whole(&self) -> Span {
        Span {
            file: self.file,
            start: 0,
            end: self.text().len() as u32,
        }
    }

    pub fn span(&self, range: &Value) -> Option<Span> {
        Some(Span {
            file: self.file,
            start: self.offset(&range["start"])?,
            end: self.offset(&range["end"])?,
        })
    }
}

pub fn touches(left: Span, right: Span) -> bool {
    left.file == right.file && left.start <= right.end && right.start <= left.end
}
