-- Simplifying a value away keeps its check, and hoisting one adds no failure.
-- ==
-- entry: constant_rows
-- input { 3i64 2i64 } output { 7 }
-- input { 3i64 3i64 } error: bounds
-- entry: invariant_read
-- input { [1, 2] 5i64 0i64 } output { 0 }
-- input { [1, 2] 1i64 3i64 } output { 6 }
-- input { [1, 2] 5i64 1i64 } error: bounds
-- entry: invariant_size
-- input { -1i64 0i64 } output { empty([0]i64) }
-- input { 3i64 2i64 } output { [3i64, 6] }
-- entry: wrapping
-- input { 9223372036854775807i64 } output { false }
-- entry: signed_zero
-- input { -0f32 } output { true }

entry constant_rows n (i: i64) = (replicate n 7i32)[i]
entry invariant_read (xs: []i32) (i: i64) (n: i64) = loop sum = 0 for _j < n do sum + xs[i]
entry invariant_size m n = tabulate n (\i -> i64.sum (map (+ i) (scan i64.max 0 (iota m))))
entry wrapping (x: i64) = x < x + 1
entry signed_zero (x: f32) = 1 / (x + 0) > 0
