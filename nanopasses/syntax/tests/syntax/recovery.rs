//! What is left of a text with errors.

use arrc_syntax::parse;

/// The declarations that were made out, and the errors.
fn recovered(text: &str) -> (String, Vec<String>) {
    let parsed = parse(Default::default(), text);
    let declarations = parsed
        .syntax
        .to_string()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    (
        declarations,
        parsed
            .errors
            .into_iter()
            .map(|error| error.message)
            .collect(),
    )
}

#[test]
fn what_is_missing_becomes_a_hole() {
    let (declarations, errors) = recovered("def f x = let y = x +\ndef g x = (x, 1\ndef h = 2");
    assert_eq!(
        declarations,
        "def f x = let y = x + ??? in ??? def g x = (x, 1) def h = 2"
    );
    assert_eq!(
        errors,
        [
            "expected an expression, but found `def`",
            "expected `)`, but found `def`"
        ]
    );
}

#[test]
fn a_module_outlives_an_error_inside_it() {
    let (declarations, errors) =
        recovered("module m = {\n  def f ) = {a = 1}\n  def g = @ 1\n  def h = 2\n}\ndef k = 3");
    assert_eq!(
        declarations,
        "module m = { def f = ??? def g = ??? def h = 2 } def k = 3"
    );
    assert_eq!(
        errors,
        [
            "expected `=`, but found `)`",
            "the character '@' has no meaning in Futhark"
        ]
    );
}

#[test]
fn one_mistake_is_one_error() {
    assert_eq!(
        recovered("module type s = {\n  val x :\n  type t\n  module m : {}\n}\ndef k = 3")
            .1
            .len(),
        1
    );
}

#[test]
fn the_tree_has_every_byte_of_any_text() {
    for program in crate::programs() {
        let cuts: Vec<usize> = (0..6)
            .map(|part| program.floor_char_boundary(program.len() * part / 5))
            .collect();
        for pair in cuts.windows(2) {
            let (before, after) = (&program[..pair[0]], &program[pair[1]..]);
            for text in [
                program.clone(),
                before.into(),
                after.into(),
                [before, after].concat(),
            ] {
                assert_eq!(
                    parse(Default::default(), &text).lossless().to_string(),
                    text
                );
            }
        }
    }
}
