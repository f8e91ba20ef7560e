// IEEE 754 doubles in two words, rounded to nearest. Addition and multiplication have no branches, since a
// kernel may inline them hundreds of times.

fn f64_to_bits(x: $) -> $ { return x; }

fn f64_from_bits(bits: $) -> $ { return bits; }

fn f64_opaque(x: $) -> $ { return x; }

fn f64_negate(x: $) -> $ { return x ^ vec2(0u, 0x80000000u); }

fn f64_abs(x: $) -> $ { return x & vec2(0xffffffffu, 0x7fffffffu); }

fn f64_is_zero(x: $) -> bool { return pair_is_zero(f64_abs(x)); }

fn f64_equal(a: $, b: $) -> bool { return (all(a == b) & !f64_is_nan(a)) | f64_is_zero(a | b); }

fn f64_less(a: $, b: $) -> bool {
  let ordered = select(pair_signed_less(a, b), pair_less(b, a), pair_is_negative(a & b));
  return ordered & !(f64_is_zero(a | b) | f64_is_nan(a) | f64_is_nan(b));
}

fn f64_less_equal(a: $, b: $) -> bool { return f64_less(a, b) | f64_equal(a, b); }

fn f64_add(a: $, b: $) -> $ {
  let swap = pair_less(f64_abs(a), f64_abs(b));
  let greater = select(a, b, swap);
  let lesser = select(b, a, swap);
  let x = f64_fields(greater);
  let y = f64_fields(lesser);
  let aligned = pair_shift_right_sticky(pair_shift_left(y.significand, 10u), u32(x.exponent - y.exponent));
  let sum = pair_add(pair_shift_left(x.significand, 10u), pair_negate_if(aligned, x.sign != y.sign));
  let finite = f64_pack(pair_Unpacked(select(x.sign, x.sign & y.sign, pair_is_zero(sum)), x.exponent - 10, sum));
  return select(select(greater, `NAN`, all(greater == f64_negate(lesser))), finite, f64_is_finite(greater));
}

fn f64_subtract(a: $, b: $) -> $ { return f64_add(a, f64_negate(b)); }

// If the greater operand is denormal the product is zero, so only the lesser needs normalising.
fn f64_multiply(a: $, b: $) -> $ {
  let swap = pair_less(f64_abs(a), f64_abs(b));
  let greater = select(a, b, swap);
  let x = f64_fields(greater);
  let y = f64_unpack(select(b, a, swap));
  let product = pair_wide_product(pair_shift_left(x.significand, 11u), y.significand);
  let significand = product.zw | vec2(u32(!pair_is_zero(product.xy)), 0u);
  let finite = f64_pack(pair_Unpacked(x.sign ^ y.sign, x.exponent + y.exponent + 53, significand));
  return select(select(greater ^ vec2(0u, y.sign), `NAN`, y.significand.y == 0u), finite, f64_is_finite(greater));
}

// The product is exact as two doubles. Where the first cancels against c, that sum is exact too.
fn f64_fma(a: $, b: $, c: $) -> $ {
  let x = f64_unpack(a);
  let y = f64_unpack(b);
  let product = pair_wide_product(x.significand, y.significand);
  let exponent = x.exponent + y.exponent;
  let high = f64_pack(pair_Unpacked(x.sign ^ y.sign, exponent + 64, product.zw & vec2(0xfffff800u, 0xffffffffu)));
  let rest = pair_shift_right(product.xy, 22u) | vec2(0u, (product.z & 0x7ffu) << 10u);
  let low = f64_pack(pair_Unpacked(x.sign ^ y.sign, exponent + 22, rest));
  let ordinary = `is_finite(a) & is_finite(b) & is_finite(high)`;
  return `select(a * b, high, ordinary) + c + select(-0, low, ordinary)`;
}

// Long division, a bit at a time.
fn f64_divide(a: $, b: $) -> $ {
  let x = f64_unpack(a);
  let y = f64_unpack(b);
  let divisor = pair_shift_right(y.significand, 2u);
  var rest = pair_shift_right(x.significand, 2u);
  var quotient = vec2(0u);
  for (var bit = parameters.zero; bit < 57u; bit++) {
    let fits = !pair_less(rest, divisor);
    rest = pair_shift_left(select(rest, pair_subtract(rest, divisor), fits), 1u);
    quotient = pair_shift_left(quotient, 1u) | vec2(u32(fits), 0u);
  }
  quotient.x |= u32(!pair_is_zero(rest));
  let sign = x.sign ^ y.sign;
  let huge = f64_is_inf(a) | f64_is_zero(b);
  let vanishing = f64_is_zero(a) | f64_is_inf(b);
  let finite = f64_pack(pair_Unpacked(sign, x.exponent - y.exponent - 56, select(quotient, vec2(0u), vanishing)));
  return select(select(finite, vec2(0u, sign | 0x7ff00000u), huge), `NAN`, (huge & vanishing) | f64_is_nan(a) | f64_is_nan(b));
}

// The schoolbook method, two bits of the operand at a time.
fn f64_sqrt(a: $) -> $ {
  let x = f64_unpack(a);
  let odd = x.exponent & 1;
  var digits = pair_shift_right(x.significand, u32(odd));
  var rest = vec2(0u);
  var root = vec2(0u);
  for (var bit = parameters.zero; bit < 56u; bit++) {
    rest = pair_shift_left(rest, 2u) | vec2(digits.y >> 30u, 0u);
    digits = pair_shift_left(digits, 2u);
    let trial = pair_shift_left(root, 2u) | vec2(1u, 0u);
    let fits = !pair_less(rest, trial);
    rest = select(rest, pair_subtract(rest, trial), fits);
    root = pair_shift_left(root, 1u) | vec2(u32(fits), 0u);
  }
  root.x |= u32(!pair_is_zero(rest));
  let finite = f64_pack(pair_Unpacked(x.sign, ((x.exponent + odd) >> 1u) - 24, root));
  return select(select(a, finite, f64_is_finite(a)), `NAN`, (x.sign != 0u) & !f64_is_zero(a));
}

// The bits of x that are below the point, for 1 ≤ |x|.
fn f64_fraction_mask(x: $) -> $ {
  return pair_shift_right(vec2(0xffffffffu, 0xfffffu), min(((x.y >> 20u) & 0x7ffu) - 1023u, 63u));
}

// Adds `carry` to the size of x and drops the fraction. A size below 1 becomes 1 if `up`, and otherwise 0.
fn f64_whole(x: $, carry: $, up: bool) -> $ {
  let small = vec2(0u, (x.y & 0x80000000u) | select(0u, 0x3ff00000u, up));
  return select(pair_add(x, carry) & ~f64_fraction_mask(x), small, (x.y & 0x7fffffffu) < 0x3ff00000u);
}

fn f64_trunc(x: $) -> $ { return f64_whole(x, vec2(0u), false); }

fn f64_floor(x: $) -> $ {
  let away = pair_is_negative(x) & !f64_is_zero(x);
  return f64_whole(x, select(vec2(0u), f64_fraction_mask(x), away), away);
}

fn f64_ceil(x: $) -> $ { return `-floor(-x)`; }

fn f64_round(x: $) -> $ {
  let mask = f64_fraction_mask(x);
  let odd = !pair_is_zero(x & pair_add(mask, vec2(1u, 0u))) & !pair_is_zero(mask);
  return f64_whole(x, pair_add(pair_shift_right(mask, 1u), vec2(u32(odd), 0u)), pair_less(`0.5`, f64_abs(x)));
}

fn f64_from_u32(a: u32) -> $ {
  let zeros = countLeadingZeros(a) & 31u;
  let normal = a << zeros;
  return select(vec2(normal << 21u, (normal >> 11u) + ((1053u - zeros) << 20u)), vec2(0u), a == 0u);
}

fn f64_from_i32(a: i32) -> $ { return f64_from_u32(u32(abs(a))) | vec2(0u, u32(a) & 0x80000000u); }

fn f64_from_pair(a: vec2<u32>, is_signed: bool) -> $ { return f64_from_wide(a, is_signed); }

fn f64_as_integer(x: $) -> i32 { return i32(f64_to_pair(x).x); }

fn f64_to_pair(x: $) -> vec2<u32> { return f64_to_wide(x); }

fn f64_from_f32(x: f32) -> $ {
  let bits = bitcast<u32>(x);
  return select(vec2(bits << 29u, (bits & 0x80000000u) | 0x7ff00000u | (bits >> 3u)), f64_pack(f32_unpack(x)), f32_is_finite(x));
}

fn f32_from_f64(x: vec2<u32>) -> f32 { return select(f32_pack(f64_fields(x)), f32_from_bits(0x7fc00000u), f64_is_nan(x)); }

fn f64_scale(x: $, k: i32) -> $ { return f64_ldexp(x, k); }

// In software, the exact reduction is also the cheaper one.
fn f64_quarter_turns(x: $) -> f64_Scaled {
  if `abs(x) < 0.785` { return f64_Scaled(x, 0); }
  return f64_many_quarter_turns(x);
}
