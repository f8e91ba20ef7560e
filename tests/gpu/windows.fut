-- Maps that run in windows of a few rows, as `windows.fut.tuning` asks.
-- ==
-- entry: neighbours prefixes counts column_sums product row_prefixes gradient counted
-- random input { [0][3]i32 } auto output
-- random input { [1][3]i32 } auto output
-- random input { [53][7]i32 } auto output

entry neighbours [n] (m: [n][]i32) =
  tabulate n (\i -> (if i > 0 then m[i - 1, 0] else 0) + m[i, 1] + (if i + 2 < n then m[i + 2, 2] else m[0, 0]))

def compose (a: i32, b) (c, d) = (a * c, b * c + d)

entry prefixes (m: [][]i32) = unzip (scan compose (1, 0) (map (\row -> (row[0] | 1, row[1])) m))

entry counts (m: [][]i32) = hist (+) 0 5 (map (\row -> i64.i32 row[0] % 6) m) (map i32.sum m)

entry column_sums (m: [][]i32) = map i32.sum (transpose m)

entry product (m: [][]i32) = map (\row -> map (\other -> i32.sum (map2 (*) row other)) m) m

entry row_prefixes [k] (m: [][k]i32) = (scan (map2 i32.max) (replicate k i32.lowest) m, reduce (map2 (^)) (replicate k 0) m)

entry gradient (m: [][]i32) =
  vjp (\(ws: [4]f32) -> f32.sum (map (\row -> ws[row[0] % 4] * f32.i32 (row[1] % 8)) m)) [1, 2, 3, 4] 1

entry counted [n] (m: [n][]i32) = (iota n, filter (> 0) m[:, 0])
