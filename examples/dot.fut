-- A dot product. `map2` multiplies and `reduce` adds, both in parallel, and the
-- compiler fuses the two, so the products are never stored.
--
--     arrc run examples/dot.fut '[1, 2, 3]' '[4, 5, 6]'
--
-- ==
-- input { [1, 2, 3] [4, 5, 6] } output { 32 }

def main [n] (xs: [n]f32) (ys: [n]f32) : f32 =
  reduce (+) 0 (map2 (*) xs ys)
