-- Loops that the processor runs in lanes, at lengths around those of its vectors and tasks.
-- ==
-- entry: own_arrays staged_rows past_the_row shared_sums masked_updates short_edges window overlapping_tail alternating leapfrog bytes
-- input { 0i64 3i64 } auto output
-- input { 7i64 1i64 } auto output
-- input { 37i64 5i64 } auto output
-- input { 70i64 19i64 } auto output

-- ==
-- entry: own_arrays staged_rows
-- compiled input { 17i64 5000i64 } auto output

-- ==
-- entry: prefixes chained_scans counting_loop
-- input { 0i64 } auto output
-- input { 21i64 } auto output
-- compiled input { 300007i64 } auto output

-- ==
-- entry: fails_late
-- input { 40i64 } error: Index \[40\] out of bounds

def hash (i: i64) : i32 = (i32.i64 i * 1103515245 + 12345) >> 20

def matrix n d = opaque (tabulate_2d n d (\i j -> f32.i32 (hash (i * d + j) % 9)))

entry own_arrays n d =
  let powers (x: i32) = scan (*) 1 (replicate d x with [0] = 1)
  in tabulate n (\i -> let ps = powers (hash i) in i32.sum (map2 (*) ps (reverse ps)))

entry staged_rows n d =
  let nearest p = f32.minimum (map (\c -> f32.sum (map2 (\x y -> (x - y) ** 2) p c)) (matrix 5 d |> map (map (+ 0.5))))
  in map nearest (matrix n d)

entry past_the_row n d =
  let (flat, weights) = (flatten (matrix (n + 1) d), matrix 9 (2 * d))
  in tabulate n (\i -> f32.maximum (map (\w -> f32.sum (tabulate (2 * d) (\j -> w[j] * flat[i * d + j]))) weights))

entry shared_sums n d =
  let loss w = f32.sum (map (\x -> let y = scan (+) 0 (map2 (*) w x) in if x[0] > 3 then f32.sum (map2 (*) y y) else 0) (matrix n d))
  in vjp loss (replicate d 0.5) 1

entry masked_updates n d =
  let settle x = loop ys = replicate d x for j < d do if (x >> i32.i64 j) & 1 == 0 then ys with [j] = ys[d - 1 - j] + 1 else ys
  in tabulate n (\i -> i32.sum (settle (hash i)))

entry short_edges n (_: i64) =
  map (\row -> tabulate 8 (\j -> (if j > 0 then row[j - 1] else 0) + row[i64.min 7 (j + 1)])) (matrix n 8)

entry window n d =
  let a = matrix (n + 2) d
  in tabulate n (\i -> f32.sum (flatten (tabulate_2d 3 d (\y x -> a[i + y, x] * f32.i64 (y - x)))))

entry overlapping_tail n d = map (map (\x -> f64.tanh (f64.f32 x - 4))) (matrix n d)

entry alternating n d =
  let smooth xs = map2 (\a b -> (a + 3 * b) / 4) xs (rotate 1 xs)
  in tabulate n (\i -> iterate (i32.i64 d) smooth (tabulate d (\j -> hash (i + j))))

entry leapfrog n d =
  let run i = loop (now, before) = (tabulate d (\j -> hash (i + j)), replicate d 1) for _t < 5 do (map2 (-) (reverse now) before, now)
  in unzip (tabulate n run)

entry bytes n d =
  let xs = opaque (tabulate (n * d) (\i -> i8.i32 (hash i)))
  let flags = opaque (map (> 5) xs)
  in (map2 (\x f -> if f then x * x - 7 else x i8.>>> 2) xs flags, scan (+) 0 (map u16.i8 xs), u8.maximum (map u8.i8 xs), or flags)

entry prefixes n =
  let xs = opaque (tabulate n hash)
  in (scan i32.min 5 xs, scan (^) 0 (map i64.i32 xs), scan (+) 0 (map (\x -> f64.i32 (x % 4)) xs), scan f32.max 0 (map f32.i32 xs))

entry chained_scans n =
  let walk = scan (+) 0 (tabulate n hash)
  in (map2 (-) (scan i32.max i32.lowest walk) walk, filter (> 0) walk)

entry counting_loop n = loop (sum, most) = (7, 0) for i < n do let sum = sum + hash i in (sum, i32.max most sum)

entry fails_late n = let xs = opaque (iota n) in tabulate n (\i -> i64.sum (scan (+) 0 (tabulate 9 (\j -> xs[i + j / 8]))))
