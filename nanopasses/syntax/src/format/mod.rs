//! The formatter. The author decides where lines break, and it decides the space within them and before them.
//!
//! ```text
//! def f(x : i32)= let y=x+1            def f (x: i32) =
//!      in y*2                   =>       let y = x + 1
//!                                        in y * 2
//! ```
//!
//! It copies each token and each comment of the lossless tree in order, so it cannot lose one. The rules are in
//! [`spacing`] and [`layout`].

mod layout;
mod page;
mod spacing;

use crate::diagnostic::{Class, Diagnostic};
use crate::parser::{Parse, parse};
use crate::source::FileId;

/// The text as it should be laid out, or else its syntax errors.
pub fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    let before = parse(file, text);
    if !before.errors.is_empty() {
        return Err(before.errors);
    }
    let ending = if text
        .split_once('\n')
        .is_some_and(|(line, _)| line.ends_with('\r'))
    {
        "\r\n"
    } else {
        "\n"
    };
    let formatted = layout::lay_out(&before.lossless(), ending);
    if is_same_program(&before, &parse(file, &formatted)) {
        Ok(formatted)
    } else {
        Err(vec![Diagnostic::new(
            Class::Internal,
            "formatting would change this program, so it was left alone",
        )])
    }
}

/// Space matters in places, as in `f [x]`, so equal tokens are not enough: they must be grouped alike.
fn is_same_program(before: &Parse, after: &Parse) -> bool {
    fn same(left: &crate::lossless::Node, right: &crate::lossless::Node) -> bool {
        (left.shape, &left.tokens) == (right.shape, &right.tokens)
            && left
                .children
                .iter()
                .zip(&right.children)
                .all(|(left, right)| same(left, right))
    }
    let (left, right) = (before.lossless(), after.lossless());
    after.errors.is_empty()
        && same(&left.root, &right.root)
        && left
            .tokens
            .iter()
            .zip(right.tokens)
            .all(|(left, right)| left.text == right.text)
}
