// 64-bit integers as two words, low first. The float helpers use these for significands.

fn pair_from_i32(a: i32) -> vec2<u32> { return vec2(u32(a), u32(a >> 31u)); }

fn pair_is_negative(a: vec2<u32>) -> bool { return i32(a.y) < 0; }

fn pair_is_zero(a: vec2<u32>) -> bool { return (a.x | a.y) == 0u; }

fn pair_add(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let low = a.x + b.x;
  return vec2(low, a.y + b.y + u32(low < a.x));
}

fn pair_subtract(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }

fn pair_negate_if(a: vec2<u32>, negate: bool) -> vec2<u32> { return select(a, pair_subtract(vec2(0u), a), negate); }

// The whole product of two words.
fn pair_product(a: u32, b: u32) -> vec2<u32> {
  let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
  return vec2(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

fn pair_multiply(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return pair_product(a.x, b.x) + vec2(0u, a.x * b.y + a.y * b.x);
}

// The whole product of two pairs.
fn pair_wide_product(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
  let low = pair_product(a.x, b.x);
  let first = pair_add(pair_product(a.y, b.x), vec2(low.y, 0u));
  let second = pair_add(pair_product(a.x, b.y), vec2(first.x, 0u));
  return vec4(low.x, second.x, pair_add(pair_add(pair_product(a.y, b.y), vec2(first.y, 0u)), vec2(second.y, 0u)));
}

fn pair_multiply_high(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_wide_product(a, b).zw; }

fn pair_signed_multiply_high(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  let excess = pair_add(select(vec2(0u), b, pair_is_negative(a)), select(vec2(0u), a, pair_is_negative(b)));
  return pair_subtract(pair_multiply_high(a, b), excess);
}

fn pair_less(a: vec2<u32>, b: vec2<u32>) -> bool { return select((a.y < b.y), (a.x < b.x), a.y == b.y); }

fn pair_signed_less(a: vec2<u32>, b: vec2<u32>) -> bool { return select((i32(a.y) < i32(b.y)), (a.x < b.x), a.y == b.y); }

fn pair_less_equal(a: vec2<u32>, b: vec2<u32>) -> bool { return !pair_less(b, a); }

fn pair_signed_less_equal(a: vec2<u32>, b: vec2<u32>) -> bool { return !pair_signed_less(b, a); }

fn pair_min(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, pair_less(b, a)); }

fn pair_max(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, pair_less(a, b)); }

fn pair_signed_min(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, pair_signed_less(b, a)); }

fn pair_signed_max(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return select(a, b, pair_signed_less(a, b)); }

fn pair_signed_abs(a: vec2<u32>) -> vec2<u32> { return pair_negate_if(a, pair_is_negative(a)); }

fn pair_sign(a: vec2<u32>) -> vec2<u32> { return vec2(u32(!pair_is_zero(a)), 0u); }

fn pair_signed_sign(a: vec2<u32>) -> vec2<u32> { return pair_sign(a) | vec2(u32(i32(a.y) >> 31u)); }

// Counts are below 64. WGSL takes a word's count modulo 32, so the bits that cross go in two steps.
fn pair_shift_left(a: vec2<u32>, count: u32) -> vec2<u32> {
  let within = count & 31u;
  let low = a.x << within;
  return select(vec2(low, (a.y << within) | ((a.x >> 1u) >> (31u - within))), vec2(0u, low), count >= 32u);
}

fn pair_shift_right(a: vec2<u32>, count: u32) -> vec2<u32> {
  let within = count & 31u;
  let high = a.y >> within;
  return select(vec2((a.x >> within) | ((a.y << 1u) << (31u - within)), high), vec2(high, 0u), count >= 32u);
}

fn pair_signed_shift_right(a: vec2<u32>, count: u32) -> vec2<u32> {
  let fill = vec2(u32(i32(a.y) >> 31u));
  return pair_shift_right(a ^ fill, count) ^ fill;
}

// Shifts by any count, and sets the lowest bit if any bit was lost, which is all that rounding needs to know.
fn pair_shift_right_sticky(a: vec2<u32>, count: u32) -> vec2<u32> {
  let far = count >= 32u;
  let within = min(count, 63u) & 31u;
  let near = select(a, vec2(a.y, 0u), far);
  let lost = select(0u, a.x, far) | ((near.x << 1u) << (31u - within));
  return vec2((near.x >> within) | ((near.y << 1u) << (31u - within)) | u32(lost != 0u), near.y >> within);
}

fn pair_pop_count(a: vec2<u32>) -> u32 { return countOneBits(a.x) + countOneBits(a.y); }

fn pair_leading_zeros(a: vec2<u32>) -> u32 {
  return countLeadingZeros(select(a.y, a.x, a.y == 0u)) + select(0u, 32u, a.y == 0u);
}

fn pair_trailing_zeros(a: vec2<u32>) -> u32 {
  return countTrailingZeros(select(a.x, a.y, a.x == 0u)) + select(0u, 32u, a.x == 0u);
}

// The quotient and then the remainder, both 0 for a zero divisor.
fn pair_division(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
  if pair_is_zero(b) { return vec4(0u); }
  if (a.y | b.y) == 0u { return vec4(a.x / b.x, 0u, a.x % b.x, 0u); }
  var quotient = vec2(0u);
  var rest = a;
  for (var shift = i32(pair_leading_zeros(b)) - i32(pair_leading_zeros(a)); shift >= 0; shift--) {
    let part = pair_shift_left(b, u32(shift));
    let fits = !pair_less(rest, part);
    rest = select(rest, pair_subtract(rest, part), fits);
    quotient = pair_shift_left(quotient, 1u) | vec2(u32(fits), 0u);
  }
  return vec4(quotient, rest);
}

fn pair_signed_division(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
  let both = pair_division(pair_signed_abs(a), pair_signed_abs(b));
  return vec4(pair_negate_if(both.xy, pair_is_negative(a ^ b)), pair_negate_if(both.zw, pair_is_negative(a)));
}

fn pair_floored_division(a: vec2<u32>, b: vec2<u32>) -> vec4<u32> {
  let both = pair_signed_division(a, b);
  let floored = vec4(pair_subtract(both.xy, vec2(1u, 0u)), pair_add(both.zw, b));
  return select(both, floored, pair_is_negative(a ^ b) & !pair_is_zero(both.zw));
}

fn pair_quotient(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_division(a, b).xy; }

fn pair_remainder(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_division(a, b).zw; }

fn pair_signed_quotient(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_signed_division(a, b).xy; }

fn pair_signed_remainder(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_signed_division(a, b).zw; }

fn pair_signed_divide(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_floored_division(a, b).xy; }

fn pair_signed_modulo(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> { return pair_floored_division(a, b).zw; }

fn pair_power(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  var product = vec2(1u, 0u);
  var base = a;
  for (var rest = b; !pair_is_zero(rest); rest = pair_shift_right(rest, 1u)) {
    product = select(product, pair_multiply(product, base), (rest.x & 1u) != 0u);
    base = pair_multiply(base, base);
  }
  return product;
}

fn pair_signed_power(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return select(pair_power(a, b), vec2(0u), pair_is_negative(b));
}

// A finite float of any type: ± significand × 2^exponent. `sign` is 0, or the top bit of a word.
struct pair_Unpacked { sign: u32, exponent: i32, significand: vec2<u32> }

// The same number with the top bit of its significand set, unless it is zero.
fn pair_normalise(a: pair_Unpacked) -> pair_Unpacked {
  let zeros = pair_leading_zeros(a.significand) & 63u;
  return pair_Unpacked(a.sign, a.exponent - i32(zeros), pair_shift_left(a.significand, zeros));
}
