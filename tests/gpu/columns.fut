-- Reductions across the rows of an array, with a last chunk that is cut short.
-- ==
-- entry: sums in_order gram
-- random input { [0][3]i32 } auto output
-- random input { [3][0]i32 } auto output
-- random input { [1][1]i32 } auto output
-- random input { [4099][19]i32 } auto output

entry sums (rows: [][]i32) = map i32.sum (transpose rows)

entry in_order (rows: [][]i32) =
  let compose (a, b) (c, d) = (a * c, b * c + d)
  in unzip (map (\column -> reduce compose (1, 0) (map (\x -> (x | 1, x)) column)) (transpose rows))

entry gram (rows: [][]i32) = map (\a -> map (\b -> i32.sum (map2 (*) a b)) (transpose rows)) (transpose rows)

-- Turns of a loop that share their reads are taken four at a time.
-- ==
-- entry: nearest
-- random input { [200][5]i32 [0][5]i32 } auto output
-- random input { [200][5]i32 [11][5]i32 } auto output
entry nearest [k] [m] (points: [][m]i32) (centres: [k][m]i32) =
  let search point =
    loop (least, best) = (i32.highest, -1) for c < k do
      let distance = i32.sum (map2 (^) point centres[c])
      in if distance < least then (distance, c) else (least, best)
  in unzip (map search points)

-- One traversal both keeps whole rows and reduces.
-- ==
-- entry: kept_rows
-- random input { [5]i32 } auto output
entry kept_rows [n] (xs: [n]i32) =
  let table = map (\x -> map (\y -> x - 2 * y) xs) xs
  let total = i32.sum (map2 (*) (map i32.sum table) xs)
  in tabulate n (\i -> total - table[i, i])
