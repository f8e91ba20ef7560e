-- ==
-- entry: integers
-- input { } output { 255u8 -128i8 10 1000000i64 97 10u8 1u8 18446744073709551615u64 }

-- ==
-- entry: floats
-- input { } output { 15.5 0.5f32 133700f64 3f16 true }

-- ==
-- entry: text
-- input { } output { [195u8, 169u8, 9u8, 34u8] }

entry integers = (0xFFu8, -128 : i8, 0b1010, 1_000_000i64, 'a', '\n' : u8, 257u8, 0xffff_ffff_ffff_ffff : u64)
entry floats = (0x1.fp0_3, 1f32 * .5, 1337e2, 3f16, 1 / -0 == -f32.inf)
entry text = "é\t\""
