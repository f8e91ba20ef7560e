-- Accumulators in the original: of tuples, with other operators than addition, and overwriting.
-- ==
-- entry: pairs
-- input { [2f32, 3, 4] } output { [5f32, 1, 3] [7f32, 1] [7f32, 1] }
-- entry: overwritten
-- input { [1f32, 1, 1] [5f32, 6] } output { [0f32, 0, 30] [10f32, 20] }

def sums_and_products [n] (xs: [n]f32) =
  let write (acc: *intrinsics.acc ([2](f32, f32))) i = intrinsics.acc_write acc (i % 2) (xs[i], xs[i])
  let combine (a, b) (c, d) = (a + c, b * d)
  in unzip (intrinsics.hist_stream (replicate 2 (0, 1)) combine (0, 1) write (iota n))

def totals xs = let (sums, products) = sums_and_products xs in map2 (+) sums products

entry pairs xs =
  ( vjp totals xs [1, 0.5]
  , jvp totals xs [1, 0.5, 0.6666667]
  , map (\i -> f32.sum (map2 (*) (vjp totals xs (replicate 2 0 with [i] = 1)) [1, 0.5, 0.6666667])) (iota 2)
  )

-- Each position is written twice, and the second write wins. The last write is out of bounds.
entry overwritten (old: [3]f32) (values: [2]f32) =
  let fill (old, values: [2]f32) =
    let write (acc: *intrinsics.acc ([3]f32)) i =
      let acc = intrinsics.acc_write acc i (100 * values[i])
      let acc = intrinsics.acc_write acc i values[i]
      in intrinsics.acc_write acc 3 values[i]
    in intrinsics.scatter_stream (copy old) write (iota 2)
  in vjp fill (old, values) [10, 20, 30]
