def main [n] [m] (rows: [n][m]f32) = #[sequential_inner] map (\row -> let total = f32.sum row in map (/ total) row) rows
