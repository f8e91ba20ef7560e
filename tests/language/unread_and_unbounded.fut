-- An argument whose size is wrong is refused, even if nothing reads it.
-- ==
-- entry: unread
-- input { 2i64 [0, 0, 0, 0] } output { 2i64 }
-- input { 2i64 [0, 0, 0] } error: invalid sizes
entry unread (half: i64) (_: [2 * half]f32) = half

-- A float that is too large saturates an `i32` or an `i64`, and wraps any other integer.
-- ==
-- entry: too_large
-- input { [3e9, -1e30, f32.inf, -2.5] }
-- output { [2147483647, -2147483648, 0, -2] [3000000000, -9223372036854775808, 0, -2] [3000000000, 0, 0, 4294967294] }
entry too_large (xs: []f32) = (map i32.f32 xs, map i64.f32 xs, map u32.f32 xs)
