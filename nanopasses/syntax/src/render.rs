//! Diagnostics as text, with an excerpt for each marked place.
//!
//! Generated programs have lines of megabytes, so an excerpt shows only a window around its mark.

use crate::{Diagnostic, Label, Severity, SourceMap};
use std::fmt::Write;

/// The most characters of a line that an excerpt shows.
const WINDOW: usize = 120;

impl Diagnostic {
    /// The diagnostic as plain text that ends in a newline.
    pub fn render(&self, sources: &SourceMap) -> String {
        let severity = if self.severity == Severity::Error { "error" } else { "warning" };
        let mut text = format!("{severity}[{}]: {}\n", self.class.name(), self.message);
        let places: Vec<_> = self.labels.iter().map(|label| sources.location(label.span)).collect();
        let width = places.iter().map(|place| place.line.to_string().len()).max().unwrap_or(0);
        let margin = " ".repeat(width);
        let mut previous = None;
        for (index, (label, place)) in self.labels.iter().zip(&places).enumerate() {
            if previous.is_none_or(|(file, _, _)| file != label.span.file) {
                let _ = writeln!(text, "{margin}{} {place}\n{margin} |", if index == 0 { "-->" } else { ":::" });
            }
            let (line, marks, start) = excerpt(sources, label, if index == 0 { '^' } else { '-' });
            if previous.replace((label.span.file, place.line, start)) != previous {
                let _ = writeln!(text, "{}", format!("{:>width$} | {line}", place.line).trim_end());
            }
            let _ = writeln!(text, "{}", format!("{margin} | {marks} {}", label.message).trim_end());
        }
        for note in &self.notes {
            let _ = writeln!(text, "{margin} = {note}");
        }
        if let Some(hint) = &self.hint {
            let _ = writeln!(text, "{margin} = hint: {hint}");
        }
        text
    }
}

/// The visible part of the label's first line, the marks under it, and the column where that part starts.
fn excerpt(sources: &SourceMap, label: &Label, mark: char) -> (String, String, usize) {
    let place = sources.location(label.span);
    let line = sources.file(label.span.file).line(place.line);
    let first = place.column as usize - 1;
    let last = if place.end_line == place.line { place.end_column as usize - 1 } else { usize::MAX };
    let start = if first > WINDOW - 20 { first - 40 } else { 0 };
    let (mut shown, mut marks) = if start > 0 { ("...".to_string(), "   ".to_string()) } else { Default::default() };
    let mut characters = line.chars().enumerate().skip(start);
    for (column, character) in characters.by_ref().take(WINDOW) {
        let (character, count) = match character {
            '\t' => (' ', 4),
            control if control.is_control() => ('\u{fffd}', 1),
            other => (other, 1),
        };
        shown.extend(std::iter::repeat_n(character, count));
        if column < last {
            marks.extend(std::iter::repeat_n(if column < first { ' ' } else { mark }, count));
        }
    }
    if characters.next().is_some() {
        shown.push_str("...");
    }
    if !marks.ends_with(mark) {
        marks.push(mark);
    }
    (shown, marks, start)
}
