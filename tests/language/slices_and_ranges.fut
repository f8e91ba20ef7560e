-- ==
-- entry: slice
-- input { 1i64 4i64 2i64 } output { [11, 13] }
-- input { 4i64 -1i64 -2i64 } output { [14, 12, 10] }
-- input { 5i64 5i64 1i64 } output { empty([0]i32) }
-- input { 0i64 6i64 1i64 } error: Index \[0:6:1\] out of bounds for array of shape \[5\]
-- input { 3i64 1i64 1i64 } error: out of bounds
-- input { 0i64 5i64 0i64 } error: out of bounds

-- ==
-- entry: defaults
-- input { [1, 2, 3] } output { [3, 2, 1] [1, 3] [2, 1] [3] }

-- ==
-- entry: ranges
-- input { 1i8 7i8 } output { [1i8, 4i8, 7i8] [1i8, 4i8] [7i8, 5i8, 3i8] [7i8, 4i8, 1i8] }
-- input { 7i8 1i8 } error: Range .* is invalid

-- ==
-- entry: wide
-- input { -100i8 100i8 } output { 201i64 }

entry slice i j s = [10, 11, 12, 13, 14][i:j:s]
entry defaults (xs: []i32) = (xs[::-1], xs[::2], xs[1::-1], xs[:1:-1])
entry ranges (a: i8) b = (a..a + 3...b, a..a + 3..<b, b..b - 2..>a, b..b - 3...a)
entry wide (a: i8) b = length (a...b)
