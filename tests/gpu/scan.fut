-- Scans at sizes around a workgroup and a chunk, with operators that do not commute.
-- ==
-- entry: sums composed flags kept
-- input { 0i64 } auto output
-- input { 1i64 } auto output
-- input { 257i64 } auto output
-- input { 2049i64 } auto output
-- input { 100003i64 } auto output

-- ==
-- entry: by_row by_column
-- input { 0i64 5i64 } auto output
-- input { 5i64 0i64 } auto output
-- input { 700i64 3i64 } auto output
-- input { 3i64 9001i64 } auto output

-- ==
-- entry: matrices
-- input { 5000i64 } auto output

def noise (i: i64) = i32.i64 ((i * 7919 + 13) % 1009) - 500
def compose (a: i32, b: i32) (c, d) = (a * c, b * c + d)
def affine i = (2 * noise i + 1, noise (i + 1))

entry sums n = scan (+) 0 (tabulate n (\i -> i64.i32 (noise i) << 30))
entry composed n = unzip (scan compose (1, 0) (tabulate n affine))
entry flags n = scan (!=) false (tabulate n (\i -> noise i > 0))
entry kept n = filter (> 100) (tabulate n noise)
entry by_row n m = tabulate n (\i -> map (.1) (scan compose (1, 0) (tabulate m (\j -> affine (i * m + j)))))
entry by_column n m = scan (map2 (+)) (replicate m 0) (tabulate_2d n m (\i j -> noise (i * m + j)))

def times (a: [2][2]i32) (b: [2][2]i32) = tabulate_2d 2 2 (\i j -> a[i, 0] * b[0, j] + a[i, 1] * b[1, j])
entry matrices n = scan times [[1, 0], [0, 1]] (tabulate n (\i -> [[noise i, 1], [1, 0]]))
