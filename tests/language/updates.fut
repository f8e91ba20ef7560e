-- Paths through fields and indices, in both forms of update.
-- ==
-- entry: paths
-- input { 9 } output { [1, 9] [[0, 0], [9, 0]] 9 }

-- ==
-- entry: chained
-- input { [0, 0, 0, 0] } output { [1, 0, 2, 7] }

-- ==
-- entry: resized
-- input { 3i64 } output { 3i64 }

entry paths (x: i32) =
  let r = {points = [{x = 1, row = [0, 0]}, {x = 2, row = [0, 0]}], pair = ((0, 0), 0)}
  let r.points[1].x = x
  let r = r with points[1].row[0] = x with pair.0.1 = x
  in (map (.x) r.points, map (.row) r.points, r.pair.0.1)

entry chained (xs: *[]i32) = xs with [::2] = [1, 2] with [1:][2] = 7

entry resized n = length ({xs = [1i64]} with xs = iota n).xs
