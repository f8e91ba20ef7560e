-- A flattened window is read where it lies.
-- ==
-- entry: pooled weighted cubes
-- random input { [9][8]i32 0i64 } auto output
-- random input { [9][8]i32 1i64 } auto output
-- random input { [9][8]i32 3i64 } auto output
-- entry: corner
-- input { [[1, 2, 3], [4, 5, 6], [7, 8, 9]] 1i64 2i64 } output { [5, 6, 8, 9] }

entry pooled [n] [m] (a: [n][m]i32) k =
  tabulate_2d (n / 3) (m / 3) (\i j -> i32.maximum (flatten a[3 * i:3 * i + k, 3 * j:3 * j + k]))

entry weighted [n] [m] (a: [n][m]i32) k =
  tabulate_2d (n - k) (m - 2) (\i j ->
    let window = flatten a[i:i + k, j + 1:j + 3]
    in i32.sum (map2 (*) window (map i32.i64 (indices window))))

entry cubes [n] [m] (a: [n][m]i32) k =
  let cube = opaque (map (map (\x -> [x, x + 1, x * 2])) a)
  in tabulate_2d (n - k) (m - k) (\i j -> foldl (\sum x -> 3 * sum + x) 0 (flatten_3d cube[i:i + k, j:j + k, 1:]))

entry corner (a: [][]i32) i k = let window = flatten a[i:i + k, i:i + k] in map (\at -> window[at]) (indices window)
