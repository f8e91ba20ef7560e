def main [n] [m] (k: i32) (rows: [n][m]i32) = map (\row -> loop row for _t < k do scan (+) 0 row) rows
