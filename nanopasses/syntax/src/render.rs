//! Diagnostics as text, with an excerpt for each marked place.

use crate::diagnostic::{Diagnostic, Label, Severity};
use crate::source::{FileId, SourceMap};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};

/// Generated programs have lines of megabytes, so an excerpt shows only this many columns around its marks.
const WIDTH: usize = 130;

impl Diagnostic {
    /// The diagnostic as plain text that ends in a newline.
    pub fn render(&self, sources: &SourceMap) -> String {
        let level = if self.severity == Severity::Error {
            Level::ERROR
        } else {
            Level::WARNING
        };
        let mut files: Vec<FileId> = vec![];
        for label in &self.labels {
            files.extend(Some(label.span.file).filter(|file| !files.contains(file)));
        }
        let notes = self
            .notes
            .iter()
            .map(|note| Level::NOTE.no_name().message(note));
        let hint = self
            .hint
            .iter()
            .map(|hint| Level::HELP.with_name("hint").message(hint));
        let group = Group::with_title(level.primary_title(&self.message).id(self.class.name()))
            .elements(files.into_iter().map(|file| self.excerpt(sources, file)))
            .elements(notes.chain(hint));
        Renderer::plain().term_width(WIDTH).render(&[group]) + "\n"
    }

    fn excerpt<'a>(&'a self, sources: &'a SourceMap, id: FileId) -> Snippet<'a, Annotation<'a>> {
        let file = sources.file(id);
        let labels = self
            .labels
            .iter()
            .enumerate()
            .filter(|(_, label)| label.span.file == id);
        let (first, lines) = file.lines_around(labels.clone().map(|(_, label)| label.span.start));
        // A mark covers only the first line of a long expression.
        let mark = |(index, Label { span, message }): (usize, &'a Label)| {
            let start = span.start as usize - lines.start;
            let length = sources.text(*span).lines().next().map_or(0, str::len);
            let kind = if index == 0 {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            kind.span(start..start + length)
                .label(Some(message.as_str()).filter(|message| !message.is_empty()))
        };
        Snippet::source(&file.text[lines.clone()])
            .path(&*file.name)
            .line_start(first)
            .annotations(labels.map(mark))
    }
}
