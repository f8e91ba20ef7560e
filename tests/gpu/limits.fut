-- More arrays than a kernel has bindings, more workgroups than a dimension of the grid holds, and
-- elements that share a word with their neighbours.
-- ==
-- entry: many_arrays packed
-- input { 0i64 } auto output
-- input { 1001i64 } auto output

-- ==
-- entry: many_groups
-- input { 17000000i64 } output { 16999999 }

def five n (s: i64) =
  let a k = opaque (tabulate n (\i -> i * k + s))
  in zip5 (a 1) (map i8.i64 (a 2)) (map f32.i64 (a 3)) (map u16.i64 (a 4)) (map (> 500) (a 5))

def mix (a: i64, b: i8, c: f32, d: u16, e: bool) (f, g, h, i, j) = (a + f, b + g, c + h, d + i, e != j)

entry many_arrays n =
  let (p, q) = unzip (map2 (\x y -> (mix x y, mix y y)) (opaque (five n 1)) (opaque (five n 2)))
  let (a, b, c, d, e) = unzip5 p
  let (f, g, h, i, j) = unzip5 q
  in (a, b, c, d, e, f, g, h, i, j)

entry packed n = scatter (replicate (2 * n) 7u8) (tabulate n (\i -> 2 * i + i % 2)) (tabulate n u8.i64)
entry many_groups n = last (opaque (tabulate n i32.i64))
