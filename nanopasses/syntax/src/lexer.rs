//! Source text to tokens, with a nom parser for each kind of word.

use crate::source::{FileId, Span};
use crate::token::{KEYWORDS, Kind, Token};
use crate::tree::{Literal, Number};
use arrc_values::ScalarType;
use nom::branch::alt;
use nom::bytes::complete::{tag_no_case, take_while, take_while1};
use nom::character::complete::{char, digit1, hex_digit1, none_of, one_of, satisfy};
use nom::combinator::{map_opt, opt, recognize, value};
use nom::multi::fold_many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

type Lexed<'a, T> = IResult<&'a str, T, ()>;

/// The marks besides brackets and the comma. Longer ones come before their prefixes.
const PUNCTUATION: [&str; 16] = [
    ":>", ":", "...", "..<", "..>", "..", ".", "\\", "`", "#[", "???", "?", "'^", "'~", "'", "~",
];

/// Every byte of the text is in one token, or before one. The last is [`Kind::End`].
pub fn tokens(file: FileId, text: &str) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = vec![];
    let mut rest = text;
    loop {
        let input = after_blanks(rest);
        let before = &rest[..rest.len() - input.len()];
        let start = (text.len() - input.len()) as u32;
        let span = |length: usize| Span {
            file,
            start,
            end: start + length as u32,
        };
        let Some(first) = input.chars().next() else {
            let span = tokens.last().map_or(span(0), |last| Span {
                start: last.span.end,
                ..last.span
            });
            tokens.push(Token {
                kind: Kind::End,
                text: "",
                span,
                before,
            });
            return tokens;
        };
        let previous = tokens.last().filter(|_| before.is_empty());
        let (after, kind) = token(input, first, previous).unwrap_or_else(|_| invalid(input, first));
        let word = &input[..input.len() - after.len()];
        tokens.push(Token {
            kind,
            text: word,
            span: span(word.len()),
            before,
        });
        rest = after;
    }
}

/// One character, or the rest of the line of a faulty string.
fn invalid(input: &str, first: char) -> (&str, Kind) {
    let (length, message) = match first {
        '"' => (
            input.find(['\n', '\r']).unwrap_or(input.len()),
            "this string has no closing quote on its line, or has an unknown escape".into(),
        ),
        '#' => (
            1,
            "`#` must be followed by a constructor's name or by `[`".into(),
        ),
        _ => (
            first.len_utf8(),
            format!("the character {first:?} has no meaning in Futhark"),
        ),
    };
    (&input[length..], Kind::Invalid(message))
}

fn after_blanks(input: &str) -> &str {
    let mut rest = input.trim_start();
    while rest.starts_with("--") {
        rest = rest[rest
            .bytes()
            .position(|byte| byte == b'\n' || byte == b'\r')
            .unwrap_or(rest.len())..]
            .trim_start();
    }
    rest
}

/// `previous` is the token that touches this one: it tells `pair.0` and `(.0)` from the number `.0`.
fn token<'a>(input: &'a str, first: char, previous: Option<&Token>) -> Lexed<'a, Kind> {
    let projects = |token: &Token| {
        matches!(token.kind, Kind::Name | Kind::Position | Kind::Literal(_))
            || ["(", ")", "]", "}"].contains(&token.text)
    };
    match first {
        '0'..='9' if previous.is_some_and(|token| token.is(".")) => {
            value(Kind::Position, digit1).parse(input)
        }
        '0'..='9' => number(input),
        '.' if !previous.is_some_and(projects) => alt((number, punctuation)).parse(input),
        '(' | ')' | '[' | ']' | '{' | '}' | ',' => Ok((&input[1..], Kind::Fixed)),
        '"' => string(input),
        '\'' => alt((character, punctuation)).parse(input),
        '#' => alt((
            value(Kind::Constructor, preceded(char('#'), name)),
            punctuation,
        ))
        .parse(input),
        _ if first.is_alphabetic() || first == '_' => name.map(word).parse(input),
        _ if starts_symbol(first) => take_while1(|c| starts_symbol(c) || c == '.')
            .map(|symbol| {
                if symbol == "=" || symbol == "->" {
                    Kind::Fixed
                } else {
                    Kind::Symbol
                }
            })
            .parse(input),
        _ => punctuation(input),
    }
}

fn starts_symbol(character: char) -> bool {
    "+-*/%=!><|&^".contains(character)
}

fn punctuation(input: &str) -> Lexed<'_, Kind> {
    let rest = PUNCTUATION
        .into_iter()
        .find_map(|mark| input.strip_prefix(mark));
    rest.map(|rest| (rest, Kind::Fixed))
        .ok_or(nom::Err::Error(()))
}

fn name(input: &str) -> Lexed<'_, &str> {
    let constituent = |c: char| c.is_alphanumeric() || c == '_' || c == '\'';
    recognize((
        satisfy(|c| c.is_alphabetic() || c == '_'),
        take_while(constituent),
    ))
    .parse(input)
}

fn word(text: &str) -> Kind {
    match text {
        "true" | "false" => Kind::Literal(Literal {
            number: Number::Integer((text == "true").into()),
            ty: Some(ScalarType::Bool),
        }),
        _ if text == "_" || KEYWORDS.contains(&text) => Kind::Fixed,
        _ => Kind::Name,
    }
}

fn digits<'a>(radix: u32) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    recognize((
        satisfy(move |c| c.is_digit(radix)),
        take_while(move |c: char| c.is_digit(radix) || c == '_'),
    ))
}

fn magnitude(digits: &str, radix: u32) -> f64 {
    digits
        .chars()
        .filter_map(|c| c.to_digit(radix))
        .fold(0.0, |sum, digit| sum * f64::from(radix) + f64::from(digit))
}

/// An integer too long for any integer type can still be a float.
fn integer(digits: &str, radix: u32) -> Number {
    let plain = digits.replace('_', "");
    let large = || {
        Number::Float(
            plain
                .parse()
                .ok()
                .filter(|_| radix == 10)
                .unwrap_or_else(|| magnitude(digits, radix)),
        )
    };
    i128::from_str_radix(&plain, radix).map_or_else(|_| large(), Number::Integer)
}

fn exponent(input: &str) -> Lexed<'_, &str> {
    recognize((opt(one_of("+-")), digits(10))).parse(input)
}

fn hexadecimal_float(input: &str) -> Lexed<'_, Number> {
    let parts = (
        tag_no_case("0x"),
        digits(16),
        opt(preceded(char('.'), digits(16))),
        one_of("pP"),
        exponent,
    );
    map_opt(parts, |(_, whole, fraction, _, power)| {
        let fraction = fraction.unwrap_or("").replace('_', "");
        let power = (power.replace('_', "").parse::<i32>().ok()?)
            .checked_sub(i32::try_from(4 * fraction.len()).ok()?)?;
        // Two steps, since a subnormal's power of two is not itself a float.
        let scaled = magnitude(&format!("{whole}{fraction}"), 16) * 2f64.powi(power / 2);
        Some(Number::Float(scaled * 2f64.powi(power - power / 2)))
    })
    .parse(input)
}

fn decimal(input: &str) -> Lexed<'_, Number> {
    let fraction = || (char('.'), digits(10));
    let mantissa = alt((
        recognize((digits(10), opt(fraction()))),
        recognize(fraction()),
    ));
    map_opt(
        recognize((mantissa, opt((one_of("eE"), exponent)))),
        |text: &str| match text.contains(['.', 'e', 'E']) {
            true => text.replace('_', "").parse().ok().map(Number::Float),
            false => Some(integer(text, 10)),
        },
    )
    .parse(input)
}

fn number(input: &str) -> Lexed<'_, Kind> {
    let based = |prefix, radix| {
        preceded(tag_no_case(prefix), digits(radix)).map(move |text| integer(text, radix))
    };
    let (rest, number) =
        alt((hexadecimal_float, based("0x", 16), based("0b", 2), decimal)).parse(input)?;
    let fits =
        |ty: &ScalarType| ty.is_float() || ty.is_integer() && matches!(number, Number::Integer(_));
    let ty = ScalarType::ALL
        .into_iter()
        .filter(fits)
        .find(|ty| rest.starts_with(ty.name()));
    Ok((
        &rest[ty.map_or(0, |ty| ty.name().len())..],
        Kind::Literal(Literal { number, ty }),
    ))
}

fn escape(input: &str) -> Lexed<'_, char> {
    let code = |radix| {
        move |digits| {
            u32::from_str_radix(digits, radix)
                .ok()
                .and_then(char::from_u32)
        }
    };
    let named = map_opt(satisfy(|_| true), |letter| {
        "abfnrtv\\'\""
            .chars()
            .zip("\x07\x08\x0c\n\r\t\x0b\\'\"".chars())
            .find(|pair| pair.0 == letter)
            .map(|pair| pair.1)
    });
    preceded(
        char('\\'),
        alt((
            map_opt(digit1, code(10)),
            preceded(char('x'), map_opt(hex_digit1, code(16))),
            named,
        )),
    )
    .parse(input)
}

fn character(input: &str) -> Lexed<'_, Kind> {
    delimited(char('\''), alt((escape, none_of("\\'\n"))), char('\''))
        .map(|c| {
            Kind::Literal(Literal {
                number: Number::Integer(u32::from(c).into()),
                ty: None,
            })
        })
        .parse(input)
}

fn string(input: &str) -> Lexed<'_, Kind> {
    let contents = fold_many0(
        alt((escape, none_of("\\\"\n"))),
        String::new,
        |mut text, c| {
            text.push(c);
            text
        },
    );
    delimited(char('"'), contents, char('"'))
        .map(Kind::Text)
        .parse(input)
}
