//! What a cell holds.

use crate::{binding::Parsed, convert::convert};
use arrc_values::{LiteralError, Scalar, ScalarType};

const MISSING: [&str; 12] = [
    "", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "?", "#div/0!", "#value!",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    /// Such as `$5` or `1.2.3`: meant as a number, but not one.
    AlmostNumber,
    /// Such as `NA`.
    Missing,
    Empty,
    Text,
}

/// Without the spaces and quotes around it. Only names and numbers matter, so other bytes need not be UTF-8.
pub fn trimmed(cell: &[u8]) -> String {
    String::from_utf8_lossy(cell)
        .trim()
        .trim_matches(['"', '\x1a'])
        .trim()
        .to_owned()
}

/// As Futhark would spell it.
fn respelled(cell: &str) -> String {
    cell.replace(',', ".")
        .replace('−', "-")
        .to_lowercase()
        .replace("infinity", "inf")
}

pub fn kind(cell: &str) -> Kind {
    let rest = cell.trim_start_matches(['+', '-', '−', '.', ',', '(', '$', '€', '£', '\'']);
    // Dates and times, and units such as `1/s`.
    let is_text = rest.contains(':')
        || rest.matches(['-', '/']).count() >= 2
        || rest
            .strip_prefix("1/")
            .is_some_and(|unit| unit.starts_with(char::is_alphabetic));
    match Scalar::parse(&respelled(cell), Some(ScalarType::F64)) {
        _ if cell.is_empty() => Kind::Empty,
        _ if MISSING.contains(&cell.to_lowercase().as_str()) => Kind::Missing,
        Err(LiteralError::Malformed)
            if is_text || !rest.starts_with(|first: char| first.is_ascii_digit()) =>
        {
            Kind::Text
        }
        Err(LiteralError::Malformed) if rest.matches(char::is_alphabetic).count() >= 4 => {
            Kind::Text
        }
        Err(LiteralError::Malformed) => Kind::AlmostNumber,
        _ => Kind::Number,
    }
}

/// Reads the numbers of one table, whose cells must agree on what a comma means.
#[derive(Default)]
pub struct Numbers {
    lossy: bool,
    /// The first cell with a comma, and its line.
    comma: Option<(u64, String)>,
    has_point: bool,
    /// Whether some comma cannot be grouping thousands.
    has_decimal_comma: bool,
}

impl Numbers {
    pub fn new(lossy: bool) -> Self {
        Self {
            lossy,
            ..Self::default()
        }
    }

    pub fn read(&mut self, line: u64, cell: &[u8], element: ScalarType) -> Parsed<Scalar> {
        self.has_point = self.has_point || cell.contains(&b'.');
        if let Some(value) = str::from_utf8(cell.trim_ascii())
            .ok()
            .and_then(|word| plain(word, element))
        {
            return Ok(value);
        }
        let cell = trimmed(cell);
        if let Some((whole, rest)) = cell.trim_start_matches(['+', '-', '−']).split_once(',') {
            self.comma.get_or_insert_with(|| (line, cell.clone()));
            let may_group = rest.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0";
            self.has_decimal_comma |= !rest.contains(',') && !may_group;
        }
        self.spelled(&cell, &respelled(&cell), element)
    }

    fn spelled(&self, cell: &str, word: &str, element: ScalarType) -> Parsed<Scalar> {
        match Scalar::parse(word, Some(element)) {
            Ok(value) => Ok(value),
            Err(_) if MISSING.contains(&word) => Err("a value is missing".into()),
            Err(LiteralError::Fractional) if word.trim_end_matches('0').ends_with('.') => self
                .spelled(
                    cell,
                    word.trim_end_matches('0').trim_end_matches('.'),
                    element,
                ),
            Err(LiteralError::Malformed) if !element.is_float() && word.parse::<f64>().is_ok() => {
                Err(format!("`{cell}` is no value of type {element}"))
            }
            Err(LiteralError::Malformed) => Err(format!(
                "`{}` is not a plain number",
                cell.chars().take(40).collect::<String>().escape_debug()
            )),
            Err(error) => {
                let wide = word.parse().or(Scalar::parse(word, Some(ScalarType::F64)));
                wide.map_err(|_| format!("`{cell}` {error}"))
                    .and_then(|value| convert(value, element, self.lossy))
            }
        }
    }

    /// Commas were read as decimal, which is sure if no cell has a point and some comma cannot group thousands.
    pub fn check_commas(&self) -> Parsed<()> {
        match &self.comma {
            Some((line, cell)) if self.has_point || !self.has_decimal_comma => Err(format!(
                "on line {line}, the comma in `{cell}` may mark decimals or thousands. Use decimal points and no grouping"
            )),
            _ => Ok(()),
        }
    }
}

/// Nearly every cell is a finite number that Rust reads as it stands.
fn plain(word: &str, element: ScalarType) -> Option<Scalar> {
    let float = || word.parse::<f64>().ok().filter(|value| value.is_finite());
    match element {
        ScalarType::F64 => Some(Scalar::from_bits(element, float()?.to_bits())),
        ScalarType::F32 => Some(Scalar::from_bits(
            element,
            word.parse::<f32>()
                .ok()
                .filter(|value| value.is_finite())?
                .to_bits()
                .into(),
        )),
        ScalarType::F16 => None,
        _ => {
            // NumPy writes whole numbers as floats.
            let is_exact = |value: &f64| value.fract() == 0.0 && value.abs() < (1u64 << 53) as f64;
            let whole = word
                .parse::<i64>()
                .ok()
                .or_else(|| Some(float().filter(is_exact)? as i64))?;
            Some(Scalar::from_bits(element, whole as u64))
                .filter(|value| value.integer() == Some(whole.into()))
        }
    }
}
