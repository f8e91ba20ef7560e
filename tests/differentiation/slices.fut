-- ==
-- entry: mirrored
-- input { [1f32, 2, 3, 4] } output { [8f32, 6, 4, 2] }
-- input { empty([0]f32) } output { empty([0]f32) }
-- entry: strided
-- input { [1f32, 2, 3, 4, 5] } output { [2f32, 0, 6, 0, 10] }
-- entry: gathered_rows
-- input { [[1f32, 2], [3f32, 4], [5f32, 6]] [2i64, 0, 2] } output { [[2f32, 4], [0f32, 0], [20f32, 24]] }
-- input { [[1f32, 2]] [1i64] } error: bounds
-- entry: swapped
-- input { true [1f32, 2] [3f32, 4] } output { [4f32, 0] [0f32, 1] }
-- input { false [1f32, 2] [3f32, 4] } output { [0f32, 3] [2f32, 0] }

def squares xs = f32.sum (map (\x -> x * x) xs)

entry mirrored xs = vjp (\xs -> f32.sum (map2 (*) xs (reverse xs))) xs 1
entry strided xs = vjp (\xs -> squares xs[::-2]) xs 1
entry gathered_rows (xss: [][]f32) (is: []i64) = vjp (\xss -> f32.sum (map (\i -> squares xss[i]) is)) xss 1

entry swapped [n] (keep: bool) (xs: [n]f32) (ys: [n]f32) =
  vjp (\(xs, ys) -> let (a, b) = if keep then (xs, ys) else (ys, xs) in a[0] * b[1]) (xs, ys) 1

-- An adjoint of the whole array for each read would take hours.
-- ==
-- entry: few_of_many
-- input { 500000i64 } output { 1000000f32 }

entry few_of_many n =
  let read (xs: [n]f32) (xss: [n][2]f32) i =
    (if i % 2 == 0 then xs else xss[:, 0])[i] + (if i % 3 >= 0 then (flatten xss)[2 * i] else 0)
  let (a, b) = vjp (\(xs, xss) -> tabulate n (read xs xss)) (replicate n 0, replicate n [0, 0]) (replicate n 1)
  in f32.sum a + f32.sum (flatten b)
