-- What the types cannot promise is checked when the program runs.
-- ==
-- entry: coerced
-- input { [1, 2] 3i64 } error: shape \[2\] cannot be coerced to the shape \[3\]

-- ==
-- entry: argument
-- input { 2i64 [1, 2, 3] } output { 3 }
-- input { 2i64 [1, 2] } error: argument 2 has the shape \[2\], but must have \[3\]

-- ==
-- entry: written
-- input { [1, 2, 3] [9] } error: shape \[1\] cannot be written to a slice of shape \[2\]

-- ==
-- entry: negative
-- input { -1i64 } error: negative size -1

-- ==
-- entry: older
-- input { 2i64 [1, 2, 3, 4] } output { [[1, 2], [3, 4]] }
-- input { 3i64 [1, 2, 3, 4] } error: Cannot unflatten

entry coerced (xs: []i32) n = xs :> [n]i32
entry argument (n: i64) (xs: [n + 1]i32) = xs[n]
entry written (xs: *[]i32) (ys: []i32) = xs with [0:2] = ys
entry negative n = replicate n true
entry older n (xs: []i32) = unflatten n 2 xs
