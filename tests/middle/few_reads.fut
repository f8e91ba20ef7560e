-- Reading a few elements of a concatenation, an update or a map does not build it.
-- ==
-- entry: sentinel
-- input { [0i64, 3i64, 4i64] 9i64 } output { [3i64, 0i64, 5i64] }
-- entry: updated
-- input { [1, 2, 3] } output { [7, 15, 15] }
-- entry: overwritten_source
-- input { [1, 2, 3] 1i64 } output { 5 [0, 2, 3] }
-- input { [1, 2, 3] 3i64 } error: out of bounds
-- entry: ends
-- input { 1000i64 } output { 999i64 }

entry sentinel (starts: []i64) (total: i64) =
  map (\i -> if i % 2 == 0 then let bounds = starts ++ [total] in bounds[i + 1] - bounds[i] else 0) (indices starts)

entry updated [n] (xs: [n]i32) = tabulate n (\i -> let ys = (copy xs with [i] = 10) with [0] = 5 in ys[0] + ys[i64.max 1 i])

entry overwritten_source (xs: *[]i32) (i: i64) =
  let ys = copy xs with [i] = 4
  let xs[0] = 0
  in (ys[0] + ys[1], xs)

entry ends (n: i64) = let xs = map (\i -> i * 2 / 2) (iota n) in xs[0] + xs[n - 1]
