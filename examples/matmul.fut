-- A matrix product, written as its definition. The `tile` pass gives each
-- workgroup a tile of the result, and each thread a few elements in registers.
-- A type in place of an argument stands for a random value.
--
--     arrc run examples/matmul.fut '[192][40]f32' '[40][256]f32'
--
-- ==
-- input { [[1, 2], [3, 4]] [[5, 6], [7, 8]] } output { [[19, 22], [43, 50]] }

def main [n] [k] [m] (a: [n][k]f32) (b: [k][m]f32) : [n][m]f32 =
  map (\row -> map (\column -> f32.sum (map2 (*) row column)) (transpose b)) a
