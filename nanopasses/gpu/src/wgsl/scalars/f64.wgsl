// The f64 helpers that depend on its layout, and serve native and software f64 alike.

fn f64_is_nan(x: $) -> bool {
  let bits = f64_to_bits(x);
  return ((bits.y & 0x7fffffffu) | u32(bits.x != 0u)) > 0x7ff00000u;
}

fn f64_is_inf(x: $) -> bool { return all((f64_to_bits(x) & vec2(0xffffffffu, 0x7fffffffu)) == vec2(0u, 0x7ff00000u)); }

fn f64_is_finite(x: $) -> bool { return (f64_to_bits(x).y & 0x7fffffffu) < 0x7ff00000u; }

fn f64_is_negative(x: $) -> bool { return pair_is_negative(f64_to_bits(x)); }

fn f64_copy_sign(x: $, y: $) -> $ {
  let bits = f64_to_bits(x);
  return f64_from_bits(vec2(bits.x, (bits.y & 0x7fffffffu) | (f64_to_bits(y).y & 0x80000000u)));
}

fn f64_step(x: $, away: bool) -> $ { return f64_from_bits(pair_add(f64_to_bits(x), pair_from_i32(select(-1, 1, away)))); }

fn f64_upper(x: $) -> $ { return f64_from_bits(f64_to_bits(x) & vec2(0xf8000000u, 0xffffffffu)); }

fn f64_split(x: $) -> f64_Scaled {
  let number = f64_unpack(x);
  let large = number.significand.y > 0xb504f333u;
  let fraction = pair_shift_right(number.significand, 11u) + vec2(0u, select(0x3fe00000u, 0x3fd00000u, large));
  return f64_Scaled(f64_from_bits(fraction), number.exponent + 63 + i32(large));
}

// The fields as they are, so a denormal's significand starts with zeros.
fn f64_fields(x: $) -> pair_Unpacked {
  let bits = f64_to_bits(x);
  let field = i32((bits.y >> 20u) & 0x7ffu);
  let significand = vec2(bits.x, (bits.y & 0xfffffu) | select(0x100000u, 0u, field == 0));
  return pair_Unpacked(bits.y & 0x80000000u, max(field, 1) - 1075, significand);
}

fn f64_unpack(x: $) -> pair_Unpacked { return pair_normalise(f64_fields(x)); }

// The nearest f64, with ties to even. Rounding up carries into the exponent, as far as infinity.
fn f64_pack(number: pair_Unpacked) -> $ {
  let normal = pair_normalise(number);
  let field = normal.exponent + 1086;
  let kept = pair_shift_right_sticky(normal.significand, u32(9 + max(1 - field, 0)));
  let rounded = pair_shift_right(pair_add(kept, vec2(1u + ((kept.x >> 2u) & 1u), 0u)), 2u);
  let size = select(rounded + vec2(0u, u32(max(field, 1) - 1) << 20u), vec2(0u, 0x7ff00000u), field >= 2047);
  return f64_from_bits(select(size, vec2(0u), normal.significand.y == 0u) | vec2(0u, number.sign));
}

// Cuts the low word to a sticky bit first, so that the step through f32 is exact.
fn f64_to_half(x: $) -> f32 {
  let bits = f64_to_bits(x);
  return f16_round(f32_from_f64(f64_from_bits(vec2(0u, bits.y | u32(bits.x != 0u)))));
}

fn f64_two_over_pi(word: u32) -> u32 {
  var words = array(
    0x00000000u, 0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u,
    0xfe5163abu, 0xdebbc561u, 0xb7246e3au, 0x424dd2e0u, 0x06492eeau, 0x09d1921cu, 0xfe1deb1cu, 0xb129a73eu,
    0xe88235f5u, 0x2ebb4484u, 0xe99c7026u, 0xb45f7e41u, 0x3991d639u, 0x835339f4u, 0x9c845f8bu, 0xbdf9283bu,
    0x1ff897ffu, 0xde05980fu, 0xef2f118bu, 0x5a0a6d1fu, 0x6d367ecfu, 0x27cb09b7u, 0x4f463f66u, 0x9e5fea2du,
    0x7527bac7u, 0xebe5f17bu, 0x3d0739f7u, 0x8a5292eau, 0x6bfb5fb1u, 0x1f8d5d08u, 0x56033046u, 0xfc7b6babu,
  );
  return words[min(word, 39u)];
}
