-- Carried slices, the last element of a scan, dimensions of size 1, and branches on one condition.

-- ==
-- entry: corner
-- input { [[1, 2, 3], [4, 5, 6], [7, 8, 9]] 2i64 } output { 6 [[9]] }
-- input { [[1, 2, 3], [4, 5, 6], [7, 8, 9]] 0i64 } output { 0 [[1, 2, 3], [4, 5, 6], [7, 8, 9]] }
-- input { [[1, 2]] 2i64 } error: out of bounds
entry corner (a: [][]i32) (steps: i64) = loop (s, a) = (0, a) for _i < steps do (s + a[0, 0], a[1:, 1:])

-- ==
-- entry: trimmed
-- input { [0, 0, 5, 0, 7, 0] } output { [5, 0, 7] }
-- input { [0, 0] } output { empty([0]i32) }
entry trimmed (a: []i32) = loop a while length a > 0 && (a[0] == 0 || last a == 0) do if a[0] == 0 then tail a else init a

-- ==
-- entry: counted
-- input { [3, 1, 3, 4] } output { 2i64 }
-- input { empty([0]i32) } output { 0i64 }
entry counted (xs: []i32) = length (filter (== 3) xs)

-- ==
-- entry: horner
-- input { [1, 2, 3] } output { 123 }
-- input { empty([0]i32) } error: out of bounds
entry horner (ds: []i32) = (last (scan (\(a, p) (b, q) -> (a * q + b, p * q)) (0, 1) (map (\d -> (d, 10)) ds))).0

-- ==
-- entry: one_column
-- input { [[1, 2], [3, 4]] [5, 6] } output { [17, 39] [[17], [39]] }
entry one_column [n][m] (a: [n][m]i32) (v: [m]i32) =
  let product = map (\row -> map (\column -> i32.sum (map2 (*) row column)) [v]) a
  in (flatten (transpose product), product)

-- ==
-- entry: two_branches
-- input { [2, 3, 5] } output { [1, 10, 21] }
entry two_branches [n] (xs: [n]i32) =
  tabulate n (\i -> let a = if i == 0 then 0 else xs[i - 1]
                    let twice = 2 * a
                    let b = if i == 0 then 1 else a * xs[i]
                    in twice + b)
