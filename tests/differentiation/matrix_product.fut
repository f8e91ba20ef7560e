-- ==
-- input { [[1f32, 2], [3f32, 4], [5f32, 6]] [[1f32, 0], [2f32, 1]] [[1f32, 0], [0f32, 1], [1f32, 1]] }
-- output { [[1f32, 2], [0f32, 1], [1f32, 3]] [[6f32, 8], [8f32, 10]] }
-- random input { [37][21]f32 [21][45]f32 [37][45]f32 } auto output

def product [n] [k] [m] (a: [n][k]f32, b: [k][m]f32) : [n][m]f32 =
  map (\row -> map (\column -> f32.sum (map2 (*) row column)) (transpose b)) a

def main a b weights = vjp product (a, b) weights
