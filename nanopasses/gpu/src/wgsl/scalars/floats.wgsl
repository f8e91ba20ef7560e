// The exact operators on floats, for any type. Between backquotes is a formula (see formula.rs).

// A number and an integer that goes with it: a power of two, or a count of quarter turns.
struct $_Scaled { value: $, count: i32 }

fn $_min(a: $, b: $) -> $ { return `select(a, b, is_nan(a) | b < a)`; }

fn $_max(a: $, b: $) -> $ { return `select(a, b, is_nan(a) | b > a)`; }

fn $_sign(x: $) -> $ { return `select(select(copy_sign(1, x), 0, x == 0), x, is_nan(x))`; }

fn $_chain_multiply(a: $, b: $) -> $ { return `select(a * b, 0, a == 0 | b == 0)`; }

fn $_square(x: $) -> $ { return `x * x`; }

fn $_next_after(a: $, b: $) -> $ {
  let away = `a < b` == `a > 0`;
  let zero = `a == 0`;
  let next = $_step(`select(a, copy_sign(0, b), zero)`, away | zero);
  return `select(select(next, b, a == b), NAN, is_nan(a) | is_nan(b))`;
}

fn $_ldexp(x: $, k: i32) -> $ {
  var number = $_unpack(x);
  number.exponent += clamp(k, -9999, 9999);
  return `select(x, pack(number), is_finite(x))`;
}

// Long division of the significands, of which only the remainder is kept.
fn $_modulo(a: $, b: $) -> $ {
  if `!is_finite(a) | is_nan(b) | b == 0` { return `NAN`; }
  var remainder = a;
  if `abs(a) >= abs(b)` {
    let x = $_unpack(a);
    let y = $_unpack(b);
    let divisor = pair_shift_right(y.significand, 2u);
    var rest = pair_shift_right(x.significand, 2u);
    for (var exponent = x.exponent; exponent >= y.exponent; exponent--) {
      rest = pair_shift_left(select(pair_subtract(rest, divisor), rest, pair_less(rest, divisor)), 1u);
    }
    remainder = $_pack(pair_Unpacked(x.sign, y.exponent + 1, rest));
  }
  let opposed = $_is_negative(a) != $_is_negative(b);
  return `select(remainder, remainder + b, opposed & remainder != 0)`;
}

// The integer part modulo 2^64. An infinity or a NaN has so large an exponent that it gives 0.
fn $_to_wide(x: $) -> vec2<u32> {
  let number = $_unpack(x);
  let count = u32(abs(number.exponent));
  let left = pair_shift_left(number.significand, count & 63u);
  let size = select(pair_shift_right(number.significand, count & 63u), left, number.exponent > 0);
  return pair_negate_if(select(size, vec2(0u), count > 63u), number.sign != 0u);
}

fn $_to_pair(x: $) -> vec2<u32> {
  if `abs(x) < 2e9` { return pair_from_i32($_as_integer(x)); }
  return $_to_wide(x);
}

fn $_saturate(x: $) -> i32 {
  let end = select(0i, select(2147483647i, i32(-2147483648), $_is_negative(x)), $_is_finite(x));
  return select(end, $_as_integer(x), $_is_finite(x) & `abs(x) < 2147483648.0`);
}

fn $_saturate_to_pair(x: $) -> vec2<u32> {
  let end = select(vec2(0xffffffffu, 0x7fffffffu), vec2(0u, 0x80000000u), $_is_negative(x));
  return select(end, $_to_pair(x), !$_is_finite(x) | `abs(x) < 9223372036854775808.0`);
}

fn $_from_wide(a: vec2<u32>, is_signed: bool) -> $ {
  let negative = is_signed & pair_is_negative(a);
  return $_pack(pair_Unpacked(u32(negative) << 31u, 0, pair_negate_if(a, negative)));
}

fn $_from_pair(a: vec2<u32>, is_signed: bool) -> $ {
  if a.y == select(0u, u32(i32(a.x) >> 31u), is_signed) && (is_signed || i32(a.x) >= 0) { return $_from_i32(i32(a.x)); }
  return $_from_wide(a, is_signed);
}
