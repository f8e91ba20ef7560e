-- ==
-- entry: running_product
-- input { [2f32, 3, 4] } output { [16f32, 10, 6] }
-- entry: until_large
-- input { 3f32 } output { 108f32 }
-- input { 100f32 } output { 1f32 }
-- entry: growing
-- input { 2f32 } output { 17f32 }
-- entry: long_in_place
-- input { 200000i64 } output { 400000f32 }

def products [n] (xs: [n]f32) = loop ys = copy xs for i in 1..<n do ys with [i] = ys[i] * ys[i - 1]

entry running_product xs = vjp (\xs -> f32.sum (products xs)) xs 1
entry until_large x = vjp (\x -> loop y = x while y < 50 do y * y) x 1f32
entry growing x = vjp (\x -> f32.sum (loop ys = [x] for i < 2 do ys ++ [ys[i] * x])) x 1

-- A copy of the array for each iteration would take 160 GB.
entry long_in_place n =
  let square_all xs = loop ys = copy xs for i < n do ys with [i] = ys[i] * ys[i]
  in f32.sum (vjp square_all (replicate n 1) (replicate n 1))
