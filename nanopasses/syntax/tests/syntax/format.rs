//! What the formatter changes, and what it must not.

use arrc_syntax::{Class, parse, tokens};

fn format(text: &str) -> String {
    arrc_syntax::format(Default::default(), text)
        .unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

fn comments(text: &str) -> Vec<&str> {
    let lines = tokens(Default::default(), text)
        .into_iter()
        .flat_map(|token| token.before.lines());
    lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect()
}

fn assert_is_faithful(text: &str) {
    let formatted = format(text);
    let tree = |text| parse(Default::default(), text).syntax.to_string();
    assert_eq!(tree(&formatted), tree(text));
    assert_eq!(comments(&formatted), comments(text));
    assert_eq!(format(&formatted), formatted);
}

#[test]
fn the_tree_and_the_comments_stay_and_a_second_time_changes_nothing() {
    crate::programs()
        .iter()
        .for_each(|text| assert_is_faithful(text));
}

#[test]
fn a_comment_may_stand_in_any_space() {
    for program in crate::programs() {
        let all = tokens(Default::default(), &program);
        let spaced =
            |(at, token): (usize, &arrc_syntax::token::Token)| match (token.is_spaced(), at % 3) {
                (true, 0) => format!(" -- after {at}\n-- before {at}\n{}", token.text),
                (true, _) => format!("   {}", token.text),
                (false, _) => token.text.into(),
            };
        assert_is_faithful(&all.iter().enumerate().map(spaced).collect::<String>());
    }
}

#[test]
fn space_within_a_line() {
    for (text, formatted) in [
        (
            "def f[n]'t(x : [ n ] t)( y:* [ ]i32 ):t=x[ 0 ]",
            "def f [n] 't (x: [n]t) (y: *[]i32) : t = x[0]",
        ),
        (
            "def f x=g(x)[ 1,2 ] ( + 1 )( . a )( \\ y-> ! y )",
            "def f x = g (x)[1, 2] (+ 1) (.a) (\\y -> !y)",
        ),
        (
            "def f x = g [x] x[ 1 : : -1 ] { a=1 , b }",
            "def f x = g [x] x[1::-1] {a = 1, b}",
        ),
        (
            "def f x = - - x - - 1 f32.+ ( .5 ) ` g ` 2",
            "def f x = - -x - -1 f32.+ ( .5) `g` 2",
        ),
        (
            "type ~ t '^ a = ? [n] . #a [n] a|#b",
            "type~ t '^a = ?[n].#a [n]a | #b",
        ),
        (
            "module m(P : {val x:i32}):{}={}",
            "module m (P: {val x : i32}) : {} = {}",
        ),
        (
            "#[ inline ] def f = #[ a (b,c) ] ( 0..<n,0 ..< n+1 )",
            "#[inline] def f = #[a(b, c)] (0..<n, 0 ..< n + 1)",
        ),
    ] {
        assert_eq!(format(text).trim_end(), formatted);
    }
}

#[test]
fn indentation_follows_the_tree() {
    let formatted = "\
-- A header.
-- ==
-- input { 1 }

module m : {
  type t
  val f : t -> t
} = {
  type t = #a i32
         | #b

  -- A comment.
  #[inline]
  def f (x: t)
        (y: t) : t =
    match x
    case #a n ->
      let z = {
        a = 1,  -- aligned
        bb = 2
      }
      let w = [ 1
              , 2
              ]
      in if n == 0
         then x
         else if n == 1
         then y
         else #b
    case #b -> x
  -- The end.
}

def main xs =
  loop xs for i < 2 do
    xs
    |> map (\\x ->
         x + 1)
    |> zip xs
           xs
";
    let flat: String = formatted
        .lines()
        .map(|line| format!("{}\n", line.trim_start()))
        .collect();
    assert_eq!(format(&flat), formatted);
}

#[test]
fn the_parts_of_a_form_share_a_line_or_each_have_one() {
    assert_eq!(
        format("def f = let x = 1 let y = 2\nin x def g = let x = 1 in x"),
        "def f =\n  let x = 1\n  let y = 2\n  in x\ndef g = let x = 1 in x\n"
    );
}

#[test]
fn line_endings_are_kept_and_blank_lines_merged() {
    assert_eq!(
        format("\r\n\r\ndef f = 1 -- one  \r\n\r\n\r\n\r\n\tdef g = 2"),
        "def f = 1 -- one\r\n\r\ndef g = 2\r\n"
    );
    assert_eq!(format("\n\n"), "");
    assert_eq!(format("-- only"), "-- only\n");
}

#[test]
fn a_text_that_does_not_parse_is_refused() {
    assert_eq!(
        arrc_syntax::format(Default::default(), "def f = (1").unwrap_err()[0].class,
        Class::Syntax
    );
}
