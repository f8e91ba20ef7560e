-- ==
-- entry: limits
-- input { } output { 127i8 -32768i16 4294967295u32 0u64 true 64 }

-- ==
-- entry: conversions
-- input { -1i8 } output { -1i64 255u32 255u64 true -1f32 -2 }

-- ==
-- entry: bits
-- input { 6u8 } output { 1 7u8 2 5 1 1 127i8 }

-- ==
-- entry: reals
-- input { 0.25 } output { 4.0 0.5 0.25 1.5 -0.25 0.0 }

-- ==
-- entry: empty_reductions
-- input { empty([0]f32) } output { 0f32 1f32 -f32.inf f32.inf }

entry limits = (i8.highest, i16.lowest, u32.highest, u64.lowest, 1 + f32.epsilon == f32.nextafter 1 2, f64.num_bits)
entry conversions (x: i8) = (i64.i8 x, u32.i8 x, u64.i8 x, bool.i8 x, f32.i8 x, i32.f64 (-2.9))
entry bits (x: u8) = (u8.get_bit 1 x, u8.set_bit 0 x 1, u8.popc x, u8.clz x, u8.ctz x, f32.get_bit 31 (-1), -1 i8.>>> 1)
entry reals (x: f64) = f64.((recip x, sqrt x, atanpi 1, lerp 1 3 x, copysign x (-1), round (2 * x)))
entry empty_reductions xs = (f32.sum xs, f32.product xs, f32.maximum xs, f32.minimum xs)
