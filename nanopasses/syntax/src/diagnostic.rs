//! What the compiler has to say about a program: a sentence, marked places, and hints.

use crate::source::Span;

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
    /// The replacements that would follow the hint, where those are certain.
    pub edits: Vec<(Span, String)>,
}

impl Diagnostic {
    /// An error with no place.
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        let (labels, notes, hint, edits) = Default::default();
        Self {
            severity: Severity::Error,
            class,
            message: message.into(),
            labels,
            notes,
            hint,
            edits,
        }
    }

    pub fn error(class: Class, span: Span, message: impl Into<String>) -> Self {
        Self::new(class, message).label(span, "")
    }

    pub fn warning(class: Class, span: Span, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(class, span, message)
        }
    }

    /// Marks another place, or gives words to a place that is marked without any.
    pub fn label(mut self, span: Span, message: impl Into<String>) -> Self {
        match self
            .labels
            .iter_mut()
            .find(|label| label.span == span && label.message.is_empty())
        {
            Some(label) => label.message = message.into(),
            None => self.labels.push(Label {
                span,
                message: message.into(),
            }),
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

    pub fn edit(mut self, span: Span, text: impl Into<String>) -> Self {
        self.edits.push((span, text.into()));
        self
    }

    /// Adds the edit that applies a function to the expression at `span`, in the file with this text.
    pub fn edit_to_apply(self, function: &str, span: Span, file: &str) -> Self {
        let (start, end) = (span.start as usize, span.end as usize);
        let text = &file[start..end];
        let is_atom = text
            .chars()
            .all(|c| c.is_alphanumeric() || "_'.".contains(c));
        let call = if is_atom {
            format!("{function} {text}")
        } else {
            format!("{function} ({text})")
        };
        self.edit(
            span,
            if file[..start].ends_with('(') && file[end..].starts_with(')') {
                call
            } else {
                format!("({call})")
            },
        )
    }

    /// Proposes the candidate that the name at `span` is most likely a misspelling of, if there is one.
    pub fn suggest<'a>(
        self,
        name: &str,
        span: Span,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        closest(name, candidates)
            .into_iter()
            .fold(self, |error, near| {
                error
                    .hint(format!("did you mean `{near}`?"))
                    .edit(span, near)
            })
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
    let (wanted, length) = (name.to_lowercase(), name.chars().count());
    let allowed = length / 3;
    let near = |candidate: &&str| {
        *candidate != name && candidate.chars().count().abs_diff(length) <= allowed
    };
    let score = |candidate: &'a str| {
        (
            strsim::osa_distance(&wanted, &candidate.to_lowercase()),
            candidate,
        )
    };
    let (distance, best) = candidates.into_iter().filter(near).map(score).min()?;
    (distance <= allowed).then_some(best)
}
