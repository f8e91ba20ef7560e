def main [n] (m: [n][]f32) = map (\column -> f32.sum column / f32.i64 n) (transpose m)
