-- A write of the wrong shape. Each thread updates part of a row, and distributing
-- the map turns that into a write to part of a matrix. The rule: a written value
-- has the shape that its slice covers. Look at the program after `distribute`,
-- and at the sizes that the shapes analysis knows to be equal.
--
--     arrc run examples/faults/slice_shape.fut '[[1, 2, 3, 4], [5, 6, 7, 8]]' 2
--
-- ==
-- input { [[1, 2, 3], [4, 5, 6]] 2 } output { [[1, 3, 3], [4, 9, 6]] }

def main [n] [m] (rows: [n][m]i32) (k: i64) : [n][m]i32 =
  map (\row -> copy row with [:k] = scan (+) 0 row[:k]) rows
