// Integer operators at i32, u32, and native i64 and u64. Narrow types use the 32-bit ones.

// WGSL defines `a / 0` as `a` and `a % 0` as 0, but naga refuses a divisor that it can see to be 0.
fn $_quotient(a: $, b: $) -> $ { return select(a / b, $(0), b == $(0)); }

// Some drivers give `%` the divisor's sign.
fn $_remainder(a: $, b: $) -> $ { return select(a - a / b * b, $(0), b == $(0)); }

fn $_divide(a: $, b: $) -> $ {
  let quotient = a / b;
  return select(quotient - $((quotient * b != a) & ((a ^ b) < $(0))), $(0), b == $(0));
}

fn $_modulo(a: $, b: $) -> $ { return select(a - $_divide(a, b) * b, $(0), b == $(0)); }

fn $_power(a: $, b: $) -> $ {
  var product = $(b >= $(0));
  var base = a;
  for (var rest = b; rest > $(0); rest >>= 1u) {
    product *= select($(1), base, (rest & $(1)) != $(0));
    base *= base;
  }
  return product;
}

fn $_abs(a: $) -> $ { return select(a, $(0) - a, a < $(0)); }

fn $_sign(a: $) -> $ { return $(a > $(0)) - $(a < $(0)); }

fn $_multiply_high(a: $, b: $) -> $ {
  return $(pair_product(u32(a), u32(b)).y) - select($(0), b, a < $(0)) - select($(0), a, b < $(0));
}

fn $_to_bits(a: $) -> vec2<u32> { return vec2(u32(a), u32(a >> 32u)); }

fn $_from_bits(bits: vec2<u32>) -> $ { return bitcast<$>((u64(bits.y) << 32u) | u64(bits.x)); }
