-- A kernel's failure is reported with its values, and nonsense left behind by it cannot hang a loop.
-- ==
-- entry: gather
-- input { [1, 2, 3] [2i64, 0i64] } output { [3, 1] }
-- input { [1, 2, 3] [0i64, 4294967296i64] } error: 4294967296
-- input { [1, 2, 3] [-1i64] } error: -1

-- ==
-- entry: quotients
-- input { [3, 4] } output { 7 }
-- input { [3, 0] } error: zero

-- ==
-- entry: halving
-- input { [8, 2] [1i64, 0i64] } output { [1, 3] }
-- input { [8, 2] [99999i64] } error: 99999

entry gather (xs: []i32) (is: []i64) = map (\i -> xs[i]) is
entry quotients (xs: []i32) = i32.sum (map (12 /) xs)

entry halving (xs: []i32) (is: []i64) =
  map (\x -> (loop (x, n) = (x, 0i32) while x != 1 do (x / 2, n + 1)).1) (opaque (map (\i -> xs[i]) is))
