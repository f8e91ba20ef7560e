-- Reverse mode through recursion, and through loops that no regular tape fits. The large inputs would take hours if
-- each level ran the levels below it again, or each iteration copied the array.
-- ==
-- entry: chain tree arrays sparse dense rows_of_a_while
-- input { 1i64 } output { true }
-- input { 7i64 } output { true }
-- input { 300i64 } output { true }
-- entry: tree sparse
-- compiled no_gpu input { 400000i64 } output { true }
-- entry: twice
-- input { 2.0 } output { 48.0 48.0 }

def point n = tabulate n (\i -> 0.5 + f64.sin (f64.i64 i) / 4)

def agrees [n] (f: [n]f64 -> f64) (xs: [n]f64) =
  let direction = tabulate n (\i -> f64.cos (f64.i64 (3 * i)))
  let (value, slopes) = vjp2 f xs 1
  let (forward, reverse) = (jvp f xs direction, f64.sum (map2 (*) direction slopes))
  let close a b = f64.abs (a - b) <= 1e-8 * f64.abs a
  in close value (f xs) && forward != 0 && close forward reverse

def horner (xs: []f64) (i: i64) : f64 = if i == length xs then 0 else xs[i] + f64.sin (horner xs (i + 1)) * xs[0]

entry chain n = agrees (\xs -> horner xs 0) (point n)

def spread (xs: []f64) (weights: []f32) (low: i64) (high: i64) : (f64, bool, f32) =
  if high - low == 1 then (xs[low] ** 2, xs[low] > 0.5, weights[low])
  else let parts = map (\k -> spread xs weights (low + (high - low) * k / 2) (low + (high - low) * (k + 1) / 2)) (iota 2)
       let ((a, is_high, w), (b, _, _)) = (parts[0], parts[1])
       in (f64.sqrt (a * a + b * b) + if is_high then a * f64.f32 w else 0, !is_high, w)

entry tree n = agrees (\xs -> (spread xs (replicate n 0.25) 0 n).0) (point n)

def mix [n] (xs: [n]f64) : *[]f64 =
  if n == 1 then map f64.exp xs
  else let (left, right) = (mix xs[:n / 2], mix xs[n / 2:])
       in filter (> 1) (map (+ f64.sin right[0]) left ++ map f64.sqrt right) ++ [left[0]]

entry arrays n = agrees (\xs -> f64.sum (mix xs)) (point n)

entry sparse n =
  let eliminate xs = loop ys = copy xs for i < n do loop ys for k < i % 4 + 1 do
    let j = (i * 7 + k * 3) % n
    in ys with [j] = ys[j] - f64.sin (ys[i] * f64.sum ys[j:i64.min n (j + k + 1)]) / 8
  in agrees (\xs -> f64.sum (map (** 2) (eliminate xs))) (point n)

entry dense n =
  let eliminate xs = loop ys = copy xs for i < n do loop ys for j < i + 1 do ys with [j] = ys[j] - ys[i] * ys[j] / f64.i64 (2 * n)
  in agrees (\xs -> f64.sum (eliminate xs)) (point n)

entry rows_of_a_while n =
  let step (i, m: *[n][2]f64) = (i + 1, loop m for k < i % 3 + 1 do let row = copy m[i] in m with [(i + k) % n] = map (* row[k % 2]) row)
  in agrees (\xs -> f64.sum (flatten (loop (i, m) = (0, map (\x -> [x, 1 - x / 9]) xs) while i < n do step (i, m)).1)) (point n)

def power (n: i32) (x: f64) : f64 = if n == 0 then 1 else x * power (n - 1) x

#[noinline]
def slope x = vjp (power 4) x 1

entry twice x = (jvp slope x 1, vjp slope x 1)
