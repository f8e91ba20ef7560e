//! The floating-point functions that `libm` lacks.

use half::f16;
use std::f64::consts::PI;

/// Rounds once. Going through `f32` would round twice, unless the first rounding is to odd.
pub fn round_to_f16(value: f64) -> f16 {
    let nearest = value as f32;
    let exact = f64::from(nearest) == value || !nearest.is_finite();
    let towards_zero =
        nearest.to_bits() - u32::from(!exact && f64::from(nearest).abs() > value.abs());
    f16::from_f32(f32::from_bits(towards_zero | u32::from(!exact)))
}

/// The integer part modulo 2^64, or 0 if there is none.
#[inline]
pub fn wrap_to_integer(value: f64) -> u64 {
    match value.abs() {
        size if size < 9e18 => value as i64 as u64,
        size if size < 1e38 => value as i128 as u64,
        _ => 0,
    }
}

/// Splits `x` exactly into a count of halves, modulo 4, and the rest as an angle within ±π/4.
fn quarter_turns(x: f64) -> (i64, f64) {
    let x = libm::fmod(x, 2.0);
    let halves = libm::rint(2.0 * x);
    (halves as i64 & 3, (x - 0.5 * halves) * PI)
}

fn sine_in_quadrant(quadrant: i64, angle: f64) -> f64 {
    let size = if quadrant & 1 == 0 {
        libm::sin(angle)
    } else {
        libm::cos(angle)
    };
    if quadrant & 2 == 0 { size } else { 0.0 - size }
}

pub fn sin_pi(x: f64) -> f64 {
    let (quadrant, angle) = quarter_turns(x);
    let sine = sine_in_quadrant(quadrant, angle);
    if sine == 0.0 {
        0.0f64.copysign(x)
    } else {
        sine
    }
}

pub fn cos_pi(x: f64) -> f64 {
    let (quadrant, angle) = quarter_turns(x);
    sine_in_quadrant(quadrant + 1, angle)
}

pub fn tan_pi(x: f64) -> f64 {
    sin_pi(x) / cos_pi(x)
}

/// Reflects a negative argument, steps up to 10, and there sums the asymptotic series.
pub fn digamma(x: f64) -> f64 {
    if x <= 0.0 {
        return if x == libm::floor(x) {
            f64::NAN
        } else {
            digamma(1.0 - x) - PI * cos_pi(x) / sin_pi(x)
        };
    }
    let (mut x, mut steps) = (x, 0.0);
    while x < 10.0 {
        steps += 1.0 / x;
        x += 1.0;
    }
    let square = 1.0 / (x * x);
    let terms = [
        1.0 / 12.0,
        -691.0 / 32760.0,
        1.0 / 132.0,
        -1.0 / 240.0,
        1.0 / 252.0,
        -1.0 / 120.0,
        1.0 / 12.0,
    ];
    let series = terms.iter().fold(0.0, |sum, term| (sum + term) * square);
    libm::log(x) - 0.5 / x - series - steps
}

pub fn next_after_f16(from: f16, towards: f16) -> f16 {
    if from.is_nan() || towards.is_nan() {
        f16::NAN
    } else if from == towards {
        towards
    } else if from == f16::ZERO {
        f16::from_bits(1).copysign(towards)
    } else if (from < towards) == (from > f16::ZERO) {
        f16::from_bits(from.to_bits() + 1)
    } else {
        f16::from_bits(from.to_bits() - 1)
    }
}

pub fn finite_or_zero(value: f64) -> f64 {
    if value.is_finite() { value } else { 0.0 }
}
