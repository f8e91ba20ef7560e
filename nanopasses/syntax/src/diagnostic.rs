//! What the compiler has to say about a program: a sentence, marked places, and hints.

use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

/// What a diagnostic is about. It is printed in brackets: `error[size]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Syntax,
    Import,
    Name,
    Module,
    Type,
    Size,
    Match,
    Consumption,
    Entry,
    Legacy,
    Performance,
    /// The program failed while running.
    Runtime,
    /// The program may be valid, but exceeds a stated limit.
    Limit,
    /// The program is valid, but arrc cannot compile it yet.
    Unsupported,
    /// A bug in arrc.
    Internal,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::Import => "import",
            Self::Name => "name",
            Self::Module => "module",
            Self::Type => "type",
            Self::Size => "size",
            Self::Match => "match",
            Self::Consumption => "consumption",
            Self::Entry => "entry",
            Self::Legacy => "legacy",
            Self::Performance => "performance",
            Self::Runtime => "runtime",
            Self::Limit => "limit",
            Self::Unsupported => "unsupported",
            Self::Internal => "internal",
        }
    }
}

/// A marked place. The message may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub span: Span,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub class: Class,
    pub message: String,
    /// The first is where the fault lies; the others explain it.
    pub labels: Vec<Label>,
    pub notes: Vec<String>,
    pub hint: Option<String>,
}

impl Diagnostic {
    /// An error with no place.
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, class, message: message.into(), labels: vec![], notes: vec![], hint: None }
    }

    pub fn error(class: Class, span: Span, message: impl Into<String>) -> Self {
        Self::new(class, message).label(span, "")
    }

    pub fn warning(class: Class, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(class, span, message) }
    }

    /// Marks another place, or gives words to a place that is marked without any.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        match self.labels.iter_mut().find(|label| label.span == span && label.message.is_empty()) {
            Some(label) => label.message = message.into(),
            None => self.labels.push(Label { span, message: message.into() }),
        }
        self
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn span(&self) -> Option<Span> {
        self.labels.first().map(|label| label.span)
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// The candidate that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted: Vec<char> = name.to_lowercase().chars().collect();
    let allowed = wanted.len() / 3;
    let near = |candidate: &&str| *candidate != name && candidate.chars().count().abs_diff(wanted.len()) <= allowed;
    let scored = candidates
        .into_iter()
        .filter(near)
        .map(|candidate| (edit_distance(&wanted, &candidate.to_lowercase().chars().collect::<Vec<_>>()), candidate));
    scored.filter(|&(distance, _)| distance <= allowed).min().map(|(_, candidate)| candidate)
}

/// Counts insertions, deletions, replacements and swaps of neighbours.
fn edit_distance(left: &[char], right: &[char]) -> usize {
    let mut older = vec![];
    let mut previous: Vec<usize> = (0..=right.len()).collect();
    for (i, a) in left.iter().enumerate() {
        let mut row = vec![i + 1];
        for (j, b) in right.iter().enumerate() {
            let mut best = (previous[j] + usize::from(a != b)).min(previous[j + 1] + 1).min(row[j] + 1);
            if i > 0 && j > 0 && *a == right[j - 1] && left[i - 1] == *b {
                best = best.min(older.get(j - 1).map_or(best, |cost| cost + 1));
            }
            row.push(best);
        }
        older = std::mem::replace(&mut previous, row);
    }
    previous[right.len()]
}
