-- A map over no rows has rows of no size, even where its type would compute a negative one.
-- ==
-- entry: tails turned
-- input { empty([0][0]i32) } output { empty([0][0]i32) }

entry tails (rows: [][]i32) = map tail rows

entry turned (rows: [][]i32) = transpose (map (\row -> map (+ 1) (tail row)) rows)
