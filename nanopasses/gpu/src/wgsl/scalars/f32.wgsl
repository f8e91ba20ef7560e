// The f32 helpers that depend on its layout.

// Through a call, WGSL accepts the bits of an infinity or a NaN.
fn f32_from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }

fn f32_opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ parameters.zero); }

fn f32_is_nan(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) > 0x7f800000u; }

fn f32_is_inf(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) == 0x7f800000u; }

fn f32_is_finite(x: f32) -> bool { return (bitcast<u32>(x) & 0x7fffffffu) < 0x7f800000u; }

fn f32_is_negative(x: f32) -> bool { return bitcast<i32>(x) < 0; }

fn f32_are_ordered(a: f32, b: f32) -> bool { return max(bitcast<u32>(a) << 1u, bitcast<u32>(b) << 1u) <= 0xff000000u; }

fn f32_equal(a: f32, b: f32) -> bool { return f32_are_ordered(a, b) & (a == b); }

fn f32_less(a: f32, b: f32) -> bool { return f32_are_ordered(a, b) & (a < b); }

fn f32_less_equal(a: f32, b: f32) -> bool { return f32_are_ordered(a, b) & (a <= b); }

fn f32_copy_sign(x: f32, y: f32) -> f32 {
  return bitcast<f32>((bitcast<u32>(x) & 0x7fffffffu) | (bitcast<u32>(y) & 0x80000000u));
}

// The neighbour away from zero, or towards it.
fn f32_step(x: f32, away: bool) -> f32 { return bitcast<f32>(bitcast<u32>(x) + select(0xffffffffu, 1u, away)); }

// The upper half of the significand, whose product with another such is exact.
fn f32_upper(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) & 0xfffff000u); }

fn f32_from_i32(a: i32) -> f32 { return f32(a); }

// SwiftShader rounds twice from 2^31 on. Both halves are exact, so this rounds once.
fn f32_from_u32(a: u32) -> f32 { return f32(i32(a >> 16u)) * 65536.0 + f32(i32(a & 0xffffu)); }

// For numbers that fit.
fn f32_as_integer(x: f32) -> i32 { return i32(x); }

// x × 2^k, for k within twice the range of exponents. The two powers would overflow if a driver multiplied them first.
fn f32_scale(x: f32, k: i32) -> f32 {
  let half = k >> 1u;
  return f32_opaque(x * bitcast<f32>((half + 127) << 23u)) * bitcast<f32>((k - half + 127) << 23u);
}

// A positive x as a fraction between √½ and √2, times a power of two.
fn f32_split(x: f32) -> f32_Scaled {
  let tiny = x < 0x1p-126f;
  let bits = bitcast<i32>(select(x, x * 0x1p24f, tiny));
  let exponent = (bits - 0x3f3504f3) >> 23u;
  return f32_Scaled(bitcast<f32>(bits - (exponent << 23u)), exponent - select(0, 24, tiny));
}

fn f32_unpack(x: f32) -> pair_Unpacked {
  let bits = bitcast<u32>(x);
  let field = i32((bits >> 23u) & 0xffu);
  let significand = vec2((bits & 0x7fffffu) | select(0x800000u, 0u, field == 0), 0u);
  return pair_normalise(pair_Unpacked(bits & 0x80000000u, max(field, 1) - 150, significand));
}

// The nearest f32, with ties to even.
fn f32_pack(number: pair_Unpacked) -> f32 {
  let normal = pair_normalise(number);
  let field = normal.exponent + 190;
  let kept = pair_shift_right_sticky(normal.significand, u32(38 + max(1 - field, 0))).x;
  let size = ((kept + 1u + ((kept >> 2u) & 1u)) >> 2u) + (u32(max(field, 1) - 1) << 23u);
  return bitcast<f32>(number.sign | select(select(size, 0x7f800000u, field >= 255), 0u, normal.significand.y == 0u));
}

// The bits of 2/π, after 64 zeros.
fn f32_two_over_pi(word: u32) -> u32 {
  var words = array(
    0x00000000u, 0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u,
    0xfe5163abu,
  );
  return select(0u, words[min(word, 8u)], word < 9u);
}

// The low word of the whole part. From 2^31 on, that is the significand shifted left, and an infinity's is 0.
fn f32_to_word(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let count = ((bits >> 23u) & 0xffu) - 150u;
  let size = select((bits | 0x800000u) << (count & 31u), 0u, count > 31u);
  return select(select(size, 0u - size, f32_is_negative(x)), bitcast<u32>(i32(x)), (bits & 0x7fffffffu) < 0x4f000000u);
}
