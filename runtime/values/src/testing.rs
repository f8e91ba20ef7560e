//! Random arrays, and comparison within a tolerance: what testing a program needs on any platform.

use crate::array::Array;
use crate::scalar::{Scalar, ScalarType};

impl Array {
    /// Floats are spread over 0 to 1, and integers over their whole range.
    pub fn random(element: ScalarType, shape: Vec<usize>, seed: u64) -> Self {
        let mut state = seed;
        Self::from_fn(element, shape, |_| {
            // SplitMix64.
            state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let bits = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            let bits = bits ^ (bits >> 31);
            let fraction = (bits >> 11) as f64 / (1u64 << 53) as f64;
            if element.is_float() {
                Scalar::from_f64(element, fraction).bits()
            } else {
                bits
            }
        })
    }
}

/// Says where two lists of results first differ. Floats may be `tolerance` apart: absolutely below 1, and
/// relatively above.
pub fn first_difference(actual: &[Array], expected: &[Array], tolerance: f64) -> Option<String> {
    if actual.len() != expected.len() {
        return Some(format!(
            "There are {} results, but {} were expected.",
            actual.len(),
            expected.len()
        ));
    }
    let close = |(actual, expected): &(Scalar, Scalar)| match (actual.float(), expected.float()) {
        (Some(actual), Some(expected)) if expected.is_finite() => {
            (actual - expected).abs() <= tolerance * expected.abs().max(1.0)
        }
        (Some(actual), Some(expected)) => {
            actual == expected || actual.is_nan() && expected.is_nan()
        }
        _ => actual == expected,
    };
    actual
        .iter()
        .zip(expected)
        .zip(1..)
        .filter(|((actual, expected), _)| actual != expected)
        .find_map(|(pair, number)| {
            let (actual, expected) = pair;
            if actual.type_name() != expected.type_name() {
                return Some(format!(
                    "Result {number} is a {}, but a {} was expected.",
                    actual.type_name(),
                    expected.type_name()
                ));
            }
            let mut differences = actual
                .scalars()
                .zip(expected.scalars())
                .enumerate()
                .filter(|(_, pair)| !close(pair));
            let (mut position, (found, wanted)) = differences.next()?;
            let mut place = String::new();
            for extent in actual.shape().iter().rev() {
                place = format!("[{}]{place}", position % extent);
                position /= extent;
            }
            let others = match differences.count() {
                0 => String::new(),
                count => format!(" {count} more of its {} elements differ.", actual.len()),
            };
            Some(format!(
                "Result {number}{place} is {found}, but {wanted} was expected.{others}"
            ))
        })
}
