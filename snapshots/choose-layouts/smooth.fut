def main [n] [m] (rows: [n][m]f32) = map (\row -> loop x = 0 for y in row do x / 2 + y) rows
