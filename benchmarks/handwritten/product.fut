def main [n] [k] [m] (a: [n][k]f32) (b: [k][m]f32) = map (\x -> map (\y -> f32.sum (map2 (*) x y)) (transpose b)) a
