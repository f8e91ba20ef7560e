-- Scans that are fused into what follows them, at sizes on either side of a chunk.
-- ==
-- entry: mapped twice kept reduced scattered compacted overwritten in_a_loop
-- random input { [0]i32 } auto output
-- random input { [1]i32 } auto output
-- random input { [65]i32 } auto output
-- random input { [20011]i32 } auto output

entry mapped (xs: []i32) = map2 (^) xs (scan (+) 0 xs)

entry twice (xs: []i32) =
  let walk = scan (+) 0 (map (>> 20) xs)
  in map2 (-) (scan i32.max i32.lowest walk) walk

def compose (a: i32, b: i32) (c: i32, d: i32) = (a * c, b * c + d)

entry kept (xs: []i32) =
  let (slopes, offsets) = unzip (scan compose (1, 0) (map (\x -> (x | 1, x)) xs))
  in (reverse offsets, map2 (+) slopes offsets)

entry reduced (xs: []i32) = reduce compose (1, 0) (map (\y -> (y | 1, y)) (scan (+) 0 xs))

entry scattered [n] (xs: [n]i32) =
  let evens = scan (+) 0 (map (\x -> i64.i32 (1 - (x & 1))) xs)
  let place i x before = if x & 1 == 0i32 then before - 1 else evens[n - 1] + i - before
  in scatter (replicate n 0) (map3 place (iota n) xs evens) xs

entry compacted (xs: []i32) = filter (> 0) xs

-- The scan's input changes before its result is used.
entry overwritten [n] (xs: [n]i32) =
  let own = copy xs
  let sums = scan (+) 0 own
  let own = scatter own [0] [7]
  in map2 (+) own sums

entry in_a_loop (xs: []i32) = loop xs for step < 3 do map (+ step) (scan (^) 0 xs)

-- The last prefix is one value, however it is read.
-- ==
-- entry: normalised
-- random input { [20011]f32 } output { true }
entry normalised (xs: []f32) =
  let sums = scan (+) 0 xs
  in last (opaque (map (\sum -> sum - last sums) sums)) == 0

-- ==
-- entry: fails
-- input { [1, 1, 1] } error: out of bounds
entry fails (xs: []i64) = map (\i -> xs[i]) (scan (+) 0 xs)
