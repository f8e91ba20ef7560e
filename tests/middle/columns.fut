-- Reductions down columns, with fewer rows than a block, with whole blocks, and with a last one that is cut short.
-- ==
-- entry: spreads extremes weighted images from_seven
-- random input { [0][3]i32 } auto output
-- random input { [300][0]i32 } auto output
-- random input { [255][5]i32 } auto output
-- random input { [256][19]i32 } auto output
-- random input { [333][6]i32 } auto output

entry spreads (m: [][]i32) =
  map (\column -> let mean = i32.sum column / 7 in i32.sum (map (\x -> (x - mean) * (x - mean)) column)) (transpose m)

entry extremes (m: [][]i32) = map (\column -> i32.maximum column - i32.minimum column) (transpose m)

entry weighted [n] [d] (m: [n][d]i32) =
  tabulate d (\j -> f32.sum (tabulate n (\i -> if m[i, j] > 0 then f32.i64 (i % 5 + j) else 0)))

entry images [n] [d] (m: [n][d]i32) =
  let stack = opaque (map (\row -> [row, map (* 3) row]) m)
  in tabulate_2d 2 d (\y x -> i32.sum (map (\image -> image[y, x]) stack))

entry from_seven (m: [][]i32) = map (foldl (+) 7) (transpose m)
