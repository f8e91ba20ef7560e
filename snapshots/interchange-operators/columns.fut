def main [n] [m] (rows: [n][m]f32) = reduce (map2 (+)) (replicate m 0) rows
