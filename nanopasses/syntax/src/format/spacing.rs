//! Whether there is a space between two neighbours on a line.

use crate::lexer;
use crate::lossless::Shape;
use crate::token::Token;

/// `shape` is that of the smallest node that holds both.
pub fn is_spaced(shape: Shape, left: &Token, right: &Token) -> bool {
    let is_any = |token: &Token, marks: &[&str]| marks.iter().any(|mark| token.is(mark));
    let wanted = match shape {
        Shape::Tight | Shape::Attribute => false,
        // `0..<n` and `0 ..< n + 1` each read better than the other way.
        Shape::Range => right.is_spaced(),
        Shape::Item if right.is(":") => false,
        _ => !is_any(left, &["(", "[", "{", "\\", "."]) && !is_any(right, &[")", "]", "}", ","]),
    };
    wanted || right.is_spaced() && would_merge(left, right)
}

/// As `-` and `-` would into a comment.
fn would_merge(left: &Token, right: &Token) -> bool {
    let joined = [left.text, right.text].concat();
    let tokens = lexer::tokens(left.span.file, &joined);
    !left.is(".")
        && !tokens
            .iter()
            .map(|token| token.text)
            .eq([left.text, right.text, ""])
}
