//! Scalars in Futhark's syntax. What is printed reads back as the same bits, NaN payloads aside.

use crate::scalar::{Scalar, ScalarType};
use std::{fmt, str::FromStr};

/// Why a word is not a scalar of the type wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LiteralError {
    #[error("is not a value")]
    Malformed,
    #[error("has type {0}")]
    WrongType(ScalarType),
    #[error("is not a whole number")]
    Fractional,
    #[error("is out of range for {0}")]
    OutOfRange(ScalarType),
}

impl Scalar {
    /// Reads a literal. One without a suffix takes the type `wanted`, or failing that `i32` or `f64`.
    pub fn parse(word: &str, wanted: Option<ScalarType>) -> Result<Self, LiteralError> {
        let scalar = parse(word, wanted)?;
        match wanted {
            Some(wanted) if wanted != scalar.ty() => Err(LiteralError::WrongType(scalar.ty())),
            _ => Ok(scalar),
        }
    }

    /// The value without its type's suffix, as a message shows it.
    pub fn unsuffixed(self) -> String {
        let text = self.to_string();
        text.strip_suffix(self.ty().name())
            .unwrap_or(&text)
            .to_owned()
    }
}

fn parse(word: &str, wanted: Option<ScalarType>) -> Result<Scalar, LiteralError> {
    if let Ok(truth) = word.parse::<bool>() {
        return Ok(truth.into());
    }
    let (negative, word) = (
        word.starts_with('-'),
        word.strip_prefix(['-', '+']).unwrap_or(word),
    );
    let sign = if negative { -1.0 } else { 1.0 };
    let wanted_float = wanted.filter(|ty| ty.is_float());
    if !word.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        let (ty, name) = match word.split_once('.') {
            Some((ty, name)) => (ScalarType::from_name(ty).filter(|ty| ty.is_float()), name),
            None => (wanted_float, word),
        };
        return match (ty, name) {
            (Some(ty), "inf") => Ok(Scalar::from_f64(ty, sign * f64::INFINITY)),
            (Some(ty), "nan") => Ok(Scalar::from_f64(ty, f64::NAN)),
            _ => Err(LiteralError::Malformed),
        };
    }
    let (radix, word) = match word.get(..2) {
        Some("0x" | "0X") => (16, &word[2..]),
        Some("0b" | "0B") => (2, &word[2..]),
        _ => (10, word),
    };
    let has_point = word.contains(if radix == 16 {
        ['.', 'p', 'P']
    } else {
        ['.', 'e', 'E']
    });
    // In a hexadecimal integer, `f32` is three more digits.
    let suffix = word
        .rfind(['i', 'u', 'f'])
        .and_then(|start| ScalarType::from_name(&word[start..]))
        .filter(|ty| radix != 16 || has_point || !ty.is_float());
    let digits = word[..word.len() - suffix.map_or(0, |ty| ty.name().len())].replace('_', "");
    let default = if has_point {
        ScalarType::F64
    } else {
        ScalarType::I32
    };
    let ty = suffix
        .or(wanted.filter(|&ty| ty != ScalarType::Bool))
        .unwrap_or(default);
    if digits.is_empty() || digits.starts_with(['+', '-']) {
        return Err(LiteralError::Malformed);
    }
    if ty.is_integer() && !has_point {
        if !digits.chars().all(|digit| digit.is_digit(radix)) {
            return Err(LiteralError::Malformed);
        }
        let size = u64::from_str_radix(&digits, radix).map_err(|_| LiteralError::OutOfRange(ty))?;
        let value = if negative {
            -i128::from(size)
        } else {
            size.into()
        };
        let scalar = Scalar::from_bits(ty, value as u64);
        // As in source, a suffix asks for wrapping. A hexadecimal or binary literal may spell out the sign bit.
        let fits = suffix.is_some()
            || scalar.integer() == Some(value)
            || radix != 10 && i128::from(scalar.bits()) == value;
        return if fits {
            Ok(scalar)
        } else {
            Err(LiteralError::OutOfRange(ty))
        };
    }
    let size = match (radix, ty) {
        (10, ScalarType::F32) => digits.parse::<f32>().ok().map(f64::from),
        (10, _) => digits.parse::<f64>().ok(),
        _ => binary_float(&digits, radix),
    };
    let scalar = Scalar::from_f64(ty, sign * size.ok_or(LiteralError::Malformed)?);
    match scalar.float() {
        None => Err(LiteralError::Fractional),
        Some(value) if value.is_infinite() && suffix.is_none() => Err(LiteralError::OutOfRange(ty)),
        Some(_) => Ok(scalar),
    }
}

/// Reads the likes of `1.8p3`, in a radix that is a power of two.
fn binary_float(digits: &str, radix: u32) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once(['p', 'P']).unwrap_or((digits, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), radix).ok()?;
    let exponent = exponent
        .parse::<i32>()
        .ok()?
        .saturating_sub(fraction.len() as i32 * radix.ilog2() as i32);
    Some(libm::ldexp(mantissa as f64, exponent))
}

impl FromStr for Scalar {
    type Err = LiteralError;

    fn from_str(word: &str) -> Result<Self, LiteralError> {
        Self::parse(word, None)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let ty = self.ty();
        match (ty, self.float()) {
            (ScalarType::Bool, _) => write!(f, "{}", self.bits() != 0),
            (_, None) => write!(f, "{}{ty}", self.integer().ok_or(fmt::Error)?),
            (_, Some(value)) if value.is_nan() => write!(f, "{ty}.nan"),
            (_, Some(value)) if value.is_infinite() => {
                write!(f, "{}{ty}.inf", if value < 0.0 { "-" } else { "" })
            }
            (ScalarType::F32, Some(value)) => write!(f, "{:?}{ty}", value as f32),
            (ScalarType::F16, Some(value)) if value.fract() != 0.0 => {
                // Only the division rounds, so each is the `f64` nearest to its decimal.
                let scales = (1..=8).map(|places| f64::from(10u32.pow(places)));
                let mut rounded = scales.map(|scale| (value * scale).round_ties_even() / scale);
                write!(
                    f,
                    "{:?}{ty}",
                    rounded
                        .find(|&short| Self::from_f64(ty, short) == *self)
                        .unwrap_or(value)
                )
            }
            (_, Some(value)) => write!(f, "{value:?}{ty}"),
        }
    }
}
