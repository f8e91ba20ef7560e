//! Numbers from one type to another, never rounded in silence.

use super::binding::Parsed;
use arrc_values::{Operator, Scalar, ScalarType};

pub fn convert(value: Scalar, to: ScalarType, lossy: bool) -> Parsed<Scalar> {
    let whole = value.integer().or(value.float().map(|float| float as i128));
    let converted = match whole.zip(range(to)) {
        // Wrapping around would put an integer that does not fit far from where it was.
        Some((whole, (least, most))) => Scalar::from_bits(to, whole.clamp(least, most) as u64),
        None => Operator::Convert(to).apply(&[value]),
    };
    let is_same = || match (
        value.integer().ok_or(value.float()),
        converted.integer().ok_or(converted.float()),
    ) {
        (Ok(before), Ok(after)) => before == after,
        (Ok(whole), Err(float)) | (Err(float), Ok(whole)) => {
            float.is_some_and(|float| float.fract() == 0.0 && float as i128 == whole)
        }
        (Err(before), Err(after)) => {
            before == after || before.is_some_and(f64::is_nan) && after.is_some_and(f64::is_nan)
        }
    };
    if !lossy && !is_same() {
        return Err(format!(
            "{value} would become {converted}. To allow that, pass `--lossy`"
        ));
    }
    Ok(converted)
}

/// The least and the greatest value of an integer type.
pub fn range(ty: ScalarType) -> Option<(i128, i128)> {
    let count = 1 << ty.bits();
    ty.is_integer().then_some(if ty.is_signed() {
        (-count / 2, count / 2 - 1)
    } else {
        (0, count - 1)
    })
}

/// Writes a value as element number `position` of an array's bytes.
pub fn store(bytes: &mut [u8], position: usize, value: Scalar) {
    let size = value.ty().bytes();
    bytes[position * size..][..size].copy_from_slice(&value.bits().to_le_bytes()[..size]);
}

/// Room for an array that a header announces. It costs memory only as it is filled.
pub fn zeros(element: ScalarType, shape: &[usize]) -> Parsed<Vec<u8>> {
    let size = arrc_values::Array::size_in_bytes(element, shape);
    let bytes = size.and_then(|size| bytemuck::allocation::try_zeroed_vec(size).ok());
    bytes.ok_or_else(|| {
        format!("its header announces {shape:?} of {element}, which is too large to hold")
    })
}
