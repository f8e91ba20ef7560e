// The maths library, once for f32, native f64 and software f64. WGSL's own functions are missing for f64,
// and for f32 they are imprecise, or wrong at zeros, infinities and NaN, in ways that vary with the driver.
//
// Each function reduces its argument to a short interval, evaluates a polynomial from coefficients.txt, and
// selects the special cases at the end. Between backquotes is a formula (see formula.rs).

fn $_rsqrt(x: $) -> $ { return `1 / sqrt(x)`; }

// Newton's method on the fraction, after taking a multiple of three from the exponent.
fn $_cbrt(x: $) -> $ {
  let split = $_split(`abs(x)`);
  let third = (split.count + 3000) / 3 - 1000;
  let fraction = $_scale(split.value, split.count - 3 * third);
  var root = `1.3`;
  for (var step = parameters.zero; step < 7u; step++) { root = `root - (root - fraction / (root * root)) * 0.3333333333333333`; }
  return `select(x, copy_sign(scale(root, third), x), is_finite(x) & x != 0)`;
}

fn $_hypot(a: $, b: $) -> $ {
  let greater = `max(abs(a), abs(b))`;
  let up = $_split(greater).count;
  let down = -up;
  let size = `scale(sqrt(square(scale(a, down)) + square(scale(b, down))), up)`;
  return `select(select(select(size, 0, greater == 0), NAN, is_nan(a) | is_nan(b)), INFINITY, is_inf(a) | is_inf(b))`;
}

// exp(r) - 1, for |r| ≤ 0.35.
fn $_exp_near_zero(r: $) -> $ { return `r + r * r * EXP(r)`; }

// exp(x) as (1 + value) × 2^count.
fn $_exp_parts(x: $) -> $_Scaled {
  let bounded = `select(copy_sign(EXP_LIMIT, x), x, abs(x) < EXP_LIMIT)`;
  let k = `round(bounded * LOG2_E)`;
  return $_Scaled(`exp_near_zero(opaque(bounded - k * LN2_A) - k * LN2_B)`, $_as_integer(k));
}

fn $_exp(x: $) -> $ {
  let parts = $_exp_parts(x);
  return `select(scale(1 + parts.value, parts.count), x, is_nan(x))`;
}

// exp(x) - 1 from its parts, where that does not overflow.
fn $_exp_less_one(parts: $_Scaled) -> $ {
  let unit = `scale(1, parts.count)`;
  return `opaque(unit - 1) + unit * parts.value`;
}

fn $_sinh(x: $) -> $ {
  let parts = $_exp_parts(`abs(x)`);
  let halved = parts.count - 1;
  let t = $_exp_less_one(parts);
  let size = `select(scale(1 + parts.value, halved), 0.5 * (t + t / (t + 1)), abs(x) < 20)`;
  return `select(copy_sign(size, x), x, is_nan(x))`;
}

fn $_cosh(x: $) -> $ {
  let parts = $_exp_parts(`abs(x)`);
  let halved = parts.count - 1;
  let half = `scale(1 + parts.value, halved)`;
  return `select(half + 0.25 / half, x, is_nan(x))`;
}

fn $_tanh(x: $) -> $ {
  let t = `exp_less_one(exp_parts(2 * select(20, abs(x), abs(x) < 20)))`;
  return `select(copy_sign(t / (t + 2), x), x, is_nan(x))`;
}

// ln(m) for m between √½ and √2, as 2 atanh(s), with the exact term f kept apart.
fn $_log_near_one(m: $) -> $ {
  let f = `opaque(m - 1)`;
  let s = `f / (2 + f)`;
  let z = `s * s`;
  return `f - s * (f - z * LOG(z))`;
}

// What a logarithm of x is, given what it would be if x were positive and finite.
fn $_logarithm(x: $, ordinary: $) -> $ {
  return `select(select(select(NAN, -INFINITY, x == 0), x, x > 0), ordinary, x > 0 & is_finite(x))`;
}

fn $_log(x: $) -> $ {
  let split = $_split(x);
  let e = $_from_i32(split.count);
  return `logarithm(x, e * LN2_A + opaque(log_near_one(split.value) + e * LN2_B))`;
}

fn $_log2(x: $) -> $ {
  let split = $_split(x);
  return `logarithm(x, from_i32(split.count) + log_near_one(split.value) * LOG2_E)`;
}

fn $_log10(x: $) -> $ {
  let split = $_split(x);
  let e = $_from_i32(split.count);
  return `logarithm(x, e * LG2_A + opaque(log_near_one(split.value) * LOG10_E + e * LG2_B))`;
}

// The second term makes up for what rounding took from 1 + x.
fn $_log1p(x: $) -> $ {
  let u = `opaque(1 + x)`;
  return `select(log(u) + select(0, (x - (u - 1)) / u, u > 0 & is_finite(u)), x, u == 1)`;
}

fn $_asinh(x: $) -> $ {
  let a = `abs(x)`;
  let huge = `a > 1e17`;
  return `copy_sign(log1p(select(a + a * a / (1 + sqrt(1 + a * a)), a, huge)) + select(0, LN2, huge), x)`;
}

fn $_acosh(x: $) -> $ {
  let t = `opaque(x - 1)`;
  let huge = `x > 1e17`;
  return `select(NAN, log1p(select(t + sqrt(t * (t + 2)), x, huge)) + select(0, LN2, huge), x >= 1)`;
}

fn $_atanh(x: $) -> $ {
  let a = `abs(x)`;
  return `select(NAN, copy_sign(0.5 * log1p(2 * a / (1 - a)), x), a <= 1)`;
}

// Small whole exponents multiply, so that a result that can be exact is. Otherwise this is 2^(y log2 |x|),
// with the product of y and the exponent of x kept exact.
fn $_power(x: $, y: $) -> $ {
  let a = `abs(x)`;
  let whole = `trunc(y) == y`;
  var size = `1`;
  if `whole & abs(y) <= 32` {
    var base = a;
    for (var rest = abs($_as_integer(y)); rest > 0; rest >>= 1u) {
      let is_set = (rest & 1) != 0;
      size = `select(size, size * base, is_set)`;
      base = `base * base`;
    }
    if `y < 0` { size = `1 / size`; }
  } else if `a != 1` {
    let split = $_split(a);
    let e = $_from_i32(split.count);
    let of_fraction = `y * log_near_one(split.value) * LOG2_E`;
    let k = `round(y * e + of_fraction)`;
    let rest = `opaque(opaque(upper(y) * e - k) + (y - upper(y)) * e) + of_fraction`;
    let extreme = select(`0`, `INFINITY`, `a > 1` == `y > 0`);
    let ordinary = `a > 0 & is_finite(a) & abs(k) < EXP_LIMIT * 1.45`;
    size = `select(extreme, scale(1 + exp_near_zero(rest * LN2), as_integer(k)), ordinary)`;
  }
  let odd = whole & `is_finite(y)` & (($_to_wide(y).x & 1u) != 0u);
  let undefined = `is_nan(x) | is_nan(y) | x < 0 & is_finite(x) & !whole`;
  return `select(select(select(size, copy_sign(size, x), odd), NAN, undefined), 1, y == 0 | x == 1 | a == 1 & is_inf(y))`;
}

// x as a count of quarter turns, and an angle within ±π/4.
fn $_quarter_turns(x: $) -> $_Scaled {
  if `!(abs(x) < NEAR_ANGLE)` { return $_many_quarter_turns(x); }
  let k = `round(x * 0.6366197723675814)`;
  let angle = `opaque(opaque(opaque(x - k * HALF_PI_A) - k * HALF_PI_B) - k * HALF_PI_C) - k * HALF_PI_D`;
  return $_Scaled(`select(angle, x, k == 0)`, $_as_integer(k));
}

// Payne and Hanek's reduction: multiplies by just those bits of 2/π that bear on the fraction of a turn.
fn $_many_quarter_turns(x: $) -> $_Scaled {
  let number = $_unpack(x);
  let start = u32(number.exponent + 73);
  let significand = pair_shift_right(number.significand, 11u);
  var turn = vec4(0u);
  var carry = vec2(0u);
  var below = 0u;
  for (var word = 7u + parameters.zero; word > 0u; word--) {
    let above = $_two_over_pi((start >> 5u) + word - 1u);
    let product = pair_wide_product(significand, vec2(pair_shift_left(vec2(below, above), start & 31u).y, 0u));
    let low = pair_add(vec2(product.x, 0u), vec2(carry.x, 0u));
    carry = pair_add(pair_add(product.yz, vec2(carry.y, 0u)), vec2(low.y, 0u));
    turn = vec4(turn.yzw, low.x);
    below = above;
  }
  let count = i32((turn.w + 0x20000000u) >> 30u);
  let beyond = u32(i32(turn.w << 2u) >> 31u);
  let rest = (turn ^ vec4(beyond)) & vec4(vec3(0xffffffffu), 0x3fffffffu);
  let zeros = pair_leading_zeros(rest.zw) & 63u;
  let top = pair_shift_left(rest.zw, zeros) | pair_shift_right(pair_shift_right(rest.xy, 1u), 63u - zeros);
  let angle = pair_multiply_high(top, vec2(0x2168c235u, 0xc90fdaa2u));
  let value = $_pack(pair_Unpacked((beyond & 0x80000000u) ^ number.sign, -61 - i32(zeros), angle));
  return $_Scaled(`select(NAN, value, is_finite(x))`, select(count, -count, number.sign != 0u));
}

// The same for the angle πx.
fn $_half_turns(x: $) -> $_Scaled {
  let halves = `round(2 * x)`;
  let angle = `select(select(NAN, 0, is_finite(x)), (x - 0.5 * halves) * PI, abs(x) < 1e17)`;
  return $_Scaled(angle, i32($_to_wide(halves).x));
}

// The sine of an angle, so many more quarter turns on.
fn $_sine(turns: $_Scaled, more: i32) -> $ {
  let r = turns.value;
  let z = `r * r`;
  let quadrant = turns.count + more;
  let size = select(`copy_sign(r + r * z * SINE(z), r)`, `1 + z * COSINE(z)`, (quadrant & 1) != 0);
  return select(size, `-size`, (quadrant & 2) != 0);
}

fn $_sin(x: $) -> $ { return $_sine($_quarter_turns(x), 0); }

fn $_cos(x: $) -> $ { return $_sine($_quarter_turns(x), 1); }

fn $_tan(x: $) -> $ {
  let turns = $_quarter_turns(x);
  let sine = $_sine(turns, 0);
  let cosine = $_sine(turns, 1);
  return `sine / cosine`;
}

fn $_sin_pi(x: $) -> $ {
  let sine = $_sine($_half_turns(x), 0);
  return `select(sine, copy_sign(0, x), sine == 0)`;
}

fn $_cos_pi(x: $) -> $ {
  let cosine = $_sine($_half_turns(x), 1);
  return `select(cosine, abs(cosine), cosine == 0)`;
}

fn $_tan_pi(x: $) -> $ { return `sin_pi(x) / cos_pi(x)`; }

// The angle of the point (across, up) in the first quadrant, from the nearest multiple of π/4.
fn $_angle(up: $, across: $) -> $ {
  let low = `up <= 0.4142 * across`;
  let high = `across < 0.4142 * up`;
  let shrink = `select(1, 0.5, up > 1)`;
  let above = `select(select(shrink * up - shrink * across, -across, high), up, low)`;
  let t = `above / select(select(shrink * up + shrink * across, up, high), across, low)`;
  let z = `t * t`;
  return `select(select(0.7853981633974483, 1.5707963267948966, high), 0, low) + opaque(t + t * z * ATAN(z))`;
}

fn $_atan(x: $) -> $ { return `copy_sign(angle(abs(x), 1), x)`; }

fn $_atan2(y: $, x: $) -> $ {
  let infinite = `is_inf(x) & is_inf(y)`;
  let first = `select(angle(select(abs(y), 1, infinite), select(abs(x), 1, infinite)), 0, y == 0)`;
  return `select(copy_sign(select(first, PI - first, is_negative(x)), y), NAN, is_nan(x) | is_nan(y))`;
}

fn $_asin(x: $) -> $ { return `select(NAN, copy_sign(angle(abs(x), sqrt((1 - x) * (1 + x))), x), abs(x) <= 1)`; }

fn $_acos(x: $) -> $ {
  let first = `angle(sqrt((1 - x) * (1 + x)), abs(x))`;
  return `select(NAN, select(first, PI - first, x < 0), abs(x) <= 1)`;
}

// erfc(x) for x ≥ 0.5. The square of the upper half of x is exact, so its exponential is precise.
fn $_erfc_tail(x: $) -> $ {
  let a = `select(28, x, x < 28)`;
  let head = `upper(a)`;
  let correction = `exp_near_zero((head - a) * (head + a))`;
  let scaled = `ERFC((a - 3) / (a + 3)) / (1 + 2 * a)`;
  return `exp(-head * head) * (scaled + scaled * correction)`;
}

fn $_erf(x: $) -> $ { return `select(x * ERF(x * x), copy_sign(1 - erfc_tail(abs(x)), x), abs(x) >= 0.5)`; }

fn $_erfc(x: $) -> $ {
  let tail = `erfc_tail(abs(x))`;
  return `select(1 - x * ERF(x * x), select(tail, 2 - tail, x < 0), abs(x) >= 0.5)`;
}

// The product that leads from Γ(2 + t) to Γ(n + t): a factor if n > 2, and a divisor if n < 2.
fn $_gamma_steps(n: i32, t: $) -> $ {
  var product = `1`;
  for (var step = 0; step < abs(n - 2); step++) {
    let j = select(1 - step, 2 + step, n > 2);
    product = `product * select(t + from_i32(j), t, from_i32(j) == 0)`;
  }
  return product;
}

fn $_gamma(x: $) -> $ {
  let n = `round(x)`;
  let t = `select(x - n, x, n == 0)`;
  let centre = `1 + exp_near_zero(t * LOG_GAMMA(t))`;
  // Past 200 steps the product has overflowed, and only its sign still matters.
  let far = select(200, -200 - i32($_to_wide(n).x & 1u), $_is_negative(n));
  let steps = $_gamma_steps(select(far, $_as_integer(n), `abs(n) < 200`), t);
  let value = `select(select(centre / steps, centre * steps, n > 2), INFINITY, x > 200)`;
  return `select(value, NAN, is_nan(x) | x < 0 & x == n)`;
}

fn $_log_gamma(x: $) -> $ {
  let a = `abs(x)`;
  if `a < 10` {
    let n = `round(x)`;
    let t = `x - n`;
    let steps = `log(abs(gamma_steps(as_integer(n), t)))`;
    return `t * LOG_GAMMA(t) + select(-steps, steps, n > 2)`;
  }
  let inverse = `1 / a`;
  var value = `(a - 0.5) * (log(a) - 1) + (0.4189385332046727 + inverse * STIRLING(inverse * inverse))`;
  if `x < 0` { value = `log(PI / abs(x * sin_pi(x))) - value`; }
  return `select(value, INFINITY, is_inf(x) | x < 0 & x == trunc(x))`;
}

// Reflects a negative argument, steps up to 10, and there sums the asymptotic series.
fn $_digamma(x: $) -> $ {
  var a = x;
  var steps = `0`;
  if `x <= 0` {
    a = `1 - x`;
    steps = `PI / tan_pi(x)`;
  }
  for (; `a < 10`; a = `a + 1`) { steps = `steps + 1 / a`; }
  let inverse = `1 / a`;
  let z = `inverse * inverse`;
  return `select(log(a) - 0.5 * inverse - z * DIGAMMA(z) - steps, NAN, x <= 0 & x == trunc(x))`;
}
