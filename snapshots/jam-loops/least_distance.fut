def main [k] [m] (points: [][m]f32) (centres: [k][m]f32) =
  #[sequential_inner] map (\point -> loop least = f32.inf for c < k do f32.min least (f32.sum (map2 (*) point centres[c]))) points
