// f64 where the device has it. Only its arithmetic, `sqrt`, `floor`, `ceil` and `fma` can be relied on.

fn f64_to_bits(x: f64) -> vec2<u32> { return u64_to_bits(bitcast<u64>(x)); }

fn f64_from_bits(bits: vec2<u32>) -> f64 { return bitcast<f64>(u64_from_bits(bits)); }

fn f64_opaque(x: f64) -> f64 { return bitcast<f64>(bitcast<u64>(x) ^ u64(parameters.zero)); }

fn f64_trunc(x: f64) -> f64 { return `copy_sign(floor(abs(x)), x)`; }

// From 2^52 on, every f64 is whole.
fn f64_round(x: f64) -> f64 {
  return `select(x, copy_sign(abs(x) + 4503599627370496 - 4503599627370496, x), abs(x) < 4503599627370496)`;
}

// A driver may cancel one conversion against the one before, rounding and all.
fn f64_from_i32(a: i32) -> f64 { return f64(a ^ i32(parameters.zero)); }

fn f64_from_u32(a: u32) -> f64 { return f64(a ^ parameters.zero); }

fn f64_from_f32(x: f32) -> f64 { return f64(f32_opaque(x)); }

fn f32_from_f64(x: f64) -> f32 { return f32(x); }

fn f64_as_integer(x: f64) -> i32 { return i32(x); }

fn f64_from_pair(a: vec2<u32>, is_signed: bool) -> f64 {
  return select(f64_from_u32(a.y), f64_from_i32(i32(a.y)), is_signed) * 4294967296.0lf + f64_from_u32(a.x);
}

fn f64_scale(x: f64, k: i32) -> f64 {
  let half = k >> 1u;
  return (x * f64_from_bits(vec2(0u, u32(half + 1023) << 20u))) * f64_from_bits(vec2(0u, u32(k - half + 1023) << 20u));
}
