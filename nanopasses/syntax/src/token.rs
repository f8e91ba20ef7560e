//! The words of Futhark.

use crate::source::Span;
use crate::tree::Literal;

pub const KEYWORDS: [&str; 22] = [
    "if", "then", "else", "def", "let", "loop", "in", "val", "for", "do", "with", "local", "open", "include", "import",
    "type", "entry", "module", "while", "assert", "match", "case",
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
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub span: Span,
    /// Whether space comes before it, which tells `f [x]` from `a[i]`.
    pub spaced: bool,
}

impl Token<'_> {
    /// Whether this is the given keyword, punctuation or operator.
    pub fn is(&self, text: &str) -> bool {
        self.text == text && matches!(self.kind, Kind::Fixed | Kind::Symbol)
    }
}
