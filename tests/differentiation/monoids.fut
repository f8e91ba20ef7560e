-- ==
-- entry: product
-- input { [2f32, 3, 4] } output { [12f32, 8, 6] }
-- input { [2f32, 0, 4] } output { [0f32, 8, 0] }
-- input { [0f32, 0, 4] } output { [0f32, 0, 0] }
-- entry: product_curvature
-- input { [0f32, 0, 4] } output { [4f32, 4, 0] }
-- entry: first_maximum
-- input { [1f32, 5, 5] } output { [0f32, 1, 0] }
-- entry: recurrence
-- input { [2f32, 3, 4] [1f32, 1, 1] } output { [0f32, 5, 4] [16f32, 5, 1] }
-- entry: scattered
-- input { [1f32, 1, 1] [2i64, -1, 0] [5f32, 5, 5] } output { [0f32, 20, 0] [30f32, 0, 10] }
-- entry: operator_with_input
-- input { 2f32 [1f32, 2, 3] } output { 35f32 }

entry product xs = vjp f32.product xs 1

entry product_curvature [n] (xs: [n]f32) =
  let binned xs = (hist (*) 1 1 (replicate n 0) xs)[0]
  in jvp (\xs -> vjp binned xs 1) xs (replicate n 1)

entry first_maximum xs = vjp f32.maximum xs 1

entry recurrence [n] (factors: [n]f32) (terms: [n]f32) =
  let compose (a, b) (c, d) = (a * c, b * c + d)
  in vjp (\(fs, ts) -> f32.sum (map (.1) (scan compose (1, 0) (zip fs ts)))) (factors, terms) 1

entry scattered (old: [3]f32) is values =
  vjp (\(old, values) -> scatter (copy old) is values) (old, values) [10, 20, 30]

entry operator_with_input k xs = vjp (\k -> reduce (\a b -> a + b + k * a * b) 0f32 xs) k 1
