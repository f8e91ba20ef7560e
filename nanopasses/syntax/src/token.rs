//! The words of Futhark.

use crate::source::Span;
use crate::tree::Literal;

pub const KEYWORDS: [&str; 22] = [
    "if", "then", "else", "def", "let", "loop", "in", "val", "for", "do", "with", "local", "open",
    "include", "import", "type", "entry", "module", "while", "assert", "match", "case",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Name,
    /// An infix operator, without qualifiers.
    Symbol,
    /// `#name`
    Constructor,
    Literal(Literal),
    /// Digits after a dot, which name a tuple's field.
    Position,
    Text(String),
    /// A keyword or punctuation.
    Fixed,
    /// Text that is no word of Futhark, and why.
    Invalid(String),
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// The space and the comments since the token before.
    pub before: &'a str,
}

impl Token<'_> {
    /// This tells `f [x]` from `a[i]`.
    pub fn is_spaced(&self) -> bool {
        !self.before.is_empty()
    }

    /// How far it is indented, in bytes, if it is the first on its line and not in its file.
    pub fn indentation(&self) -> Option<usize> {
        self.before
            .bytes()
            .rev()
            .position(|byte| byte == b'\n' || byte == b'\r')
    }

    /// Whether this is the given keyword, punctuation or operator.
    pub fn is(&self, text: &str) -> bool {
        self.text == text && matches!(self.kind, Kind::Fixed | Kind::Symbol)
    }
}
