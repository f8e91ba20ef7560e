//! Splits the text of a core program into tokens.

use arrc_values::{Scalar, ScalarType};
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{
    alphanumeric0, anychar, char, digit1, multispace1, none_of, not_line_ending, one_of, satisfy,
};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    Symbol(&'a str),
    Constant(Scalar),
    Text(String),
}

fn word(input: &str) -> IResult<&str, &str> {
    recognize((
        satisfy(|c| c.is_ascii_alphabetic()),
        take_while(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '\''),
    ))
    .parse(input)
}

fn constant(input: &str) -> IResult<&str, Scalar> {
    let digits = recognize((
        opt(char('-')),
        digit1,
        opt((char('.'), digit1)),
        opt((char('e'), opt(char('-')), digit1)),
    ));
    let number = (digits, alphanumeric0).map_opt(|(digits, suffix): (&str, &str)| {
        match if suffix.is_empty() {
            ScalarType::I64
        } else {
            ScalarType::from_name(suffix)?
        } {
            ScalarType::F32 => Some(Scalar::from_f64(
                ScalarType::F32,
                digits.parse::<f32>().ok()?.into(),
            )),
            ty if ty.is_float() => Some(Scalar::from_f64(ty, digits.parse().ok()?)),
            ty => {
                let integer: i128 = digits.parse().ok()?;
                Some(Scalar::from_bits(ty, integer as u64))
                    .filter(|value| value.integer() == Some(integer))
            }
        }
    });
    let special = alt((
        tag(".nan").map(|_| f64::NAN),
        tag(".inf").map(|_| f64::INFINITY),
    ));
    let special = (opt(char('-')), word, special).map_opt(|(minus, ty, value)| {
        Some(Scalar::from_f64(
            ScalarType::from_name(ty).filter(|ty| ty.is_float())?,
            if minus.is_some() { -value } else { value },
        ))
    });
    alt((
        number,
        special,
        word.map_opt(|word| word.parse::<bool>().ok().map(Scalar::from)),
    ))
    .parse(input)
}

/// Reads back what `{:?}` wrote.
fn unescape(text: &str) -> Option<String> {
    let (mut plain, mut characters) = (String::new(), text.chars());
    while let Some(character) = characters.next() {
        plain.push(
            match if character == '\\' {
                characters.next()
            } else {
                None
            } {
                None => character,
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('0') => '\0',
                Some('u') => {
                    let digits: String = characters
                        .by_ref()
                        .skip(1)
                        .take_while(|&digit| digit != '}')
                        .collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                Some(other) => other,
            },
        );
    }
    Some(plain)
}

fn token(input: &str) -> IResult<&str, Token<'_>> {
    let text = delimited(
        char('"'),
        recognize(many0_count(alt((
            none_of("\\\""),
            preceded(char('\\'), anychar),
        )))),
        char('"'),
    );
    let symbol = alt((
        tag("->"),
        tag("<-"),
        tag("+="),
        tag(":+"),
        recognize(one_of("()[]{},:=<*")),
    ));
    alt((
        constant.map(Token::Constant),
        word.map(Token::Word),
        symbol.map(Token::Symbol),
        text.map_opt(unescape).map(Token::Text),
    ))
    .parse(input)
}

fn blank(input: &str) -> IResult<&str, &str> {
    recognize(many0_count(alt((
        multispace1,
        preceded(tag("--"), not_line_ending),
    ))))
    .parse(input)
}

/// The tokens, each with its line; or the line on which something else stands.
pub(super) fn tokens(mut input: &str) -> Result<Vec<(Token<'_>, u32)>, u32> {
    let (mut tokens, mut line) = (Vec::new(), 1);
    loop {
        let (rest, skipped) = blank(input).map_err(|_| line)?;
        line += skipped.matches('\n').count() as u32;
        if rest.is_empty() {
            return Ok(tokens);
        }
        let (rest, next) = token(rest).map_err(|_| line)?;
        tokens.push((next, line));
        input = rest;
    }
}
