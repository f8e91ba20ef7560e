-- No read moves past an update, and no two arrays that are updated become one.
-- ==
-- entry: read_then_update
-- input { [1, 2, 3] } output { [9, 2, 3] [11, 6, 9] }
-- entry: scatter_into_source
-- input { [2i64, 0, 1] } output { [1i64, 2, 0] }
-- entry: two_alike
-- input { 2i64 } output { [1, 0] [0, 2] }
-- entry: read_through_copy
-- input { [1, 2] } output { [5, 1] }
-- entry: fresh_each_time
-- input { 3i64 } output { 3 }

entry read_then_update (xs: *[]i32) =
  let doubled = map (* 2) xs
  let xs[0] = 9
  in (xs, map2 (+) doubled xs)

entry scatter_into_source [n] (xs: *[n]i64) =
  let places = map (\x -> n - 1 - x) xs
  let values = map (\x -> (x + 2) % n) xs
  in scatter xs places (reverse (reverse values)) |> \ys -> [ys[0], ys[2], ys[1]]

entry two_alike n = (replicate n 0i32 with [0] = 1, replicate n 0i32 with [1] = 2)

entry read_through_copy (xs: *[]i32) =
  let old = copy xs
  let xs[0] = 5
  in xs with [1] = old[0]

entry fresh_each_time n =
  loop total = 0 for i < n do total + i32.sum (replicate n 0 with [i] = 1)
