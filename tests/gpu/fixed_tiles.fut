-- A tile that hangs over the edge writes nothing there, also where the sizes are constants.
-- ==
-- entry: turned
-- random input { [40][5][9]i32 } auto output
entry turned (xs: [40][5][9]i32) = map (map (map (+ 1))) (map transpose (transpose xs))

-- ==
-- entry: products
-- random input { [120][17][3]i32 [3][19]i32 } auto output
entry products (batch: [120][17][3]i32) (b: [3][19]i32) =
  map (map (\row -> map (\column -> i32.sum (map2 (*) row column)) (transpose b))) batch
