// An f16 is held in an f32, where even its denormals are normal and safe from flushing.

// The nearest f16, with ties to even.
fn f16_round(x: f32) -> f32 {
  let bits = bitcast<u32>(x);
  let size = bits & 0x7fffffffu;
  let normal = (size + 0xfffu + ((size >> 13u) & 1u)) & 0xffffe000u;
  let denormal = bitcast<u32>(round(abs(x) * 0x1p24f) * 0x1p-24f);
  let beyond = select(0x7f800000u, 0x7fc00000u, size > 0x7f800000u);
  return bitcast<f32>((bits ^ size) | select(select(normal, denormal, size < 0x38800000u), beyond, size >= 0x477ff000u));
}

fn f16_to_bits(x: f32) -> u32 {
  let bits = bitcast<u32>(x);
  let size = bits & 0x7fffffffu;
  let normal = (size >> 13u) - select(0x1c000u, 0x38000u, size >= 0x7f800000u);
  return ((bits ^ size) >> 16u) | select(normal, u32(abs(x) * 0x1p24f), size < 0x38800000u);
}

fn f16_from_bits(bits: u32) -> f32 {
  let size = bits & 0x7fffu;
  let normal = (size + select(0x1c000u, 0x38000u, size >= 0x7c00u)) << 13u;
  return bitcast<f32>(((bits ^ size) << 16u) | select(normal, bitcast<u32>(f32(size) * 0x1p-24f), size < 0x400u));
}

fn f16_next_after(a: f32, b: f32) -> f32 {
  let next = f16_from_bits(f16_to_bits(a) + select(0xffffffffu, 1u, (a < b) == (a > 0.0)));
  let moved = select(select(next, f32_copy_sign(0x1p-24f, b), a == 0.0), b, a == b);
  return select(moved, f32_from_bits(0x7fc00000u), f32_is_nan(a) | f32_is_nan(b));
}
