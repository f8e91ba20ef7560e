-- What the result does not depend on adds nothing to a derivative, even where its own slope is infinite.
-- ==
-- entry: unread_element not_the_maximum
-- input { [0.0, 4.0] } output { [0.0, 0.25] [0.0, 0.25] }
-- input { [-1.0, 4.0] } output { [0.0, 0.25] [0.0, 0.25] }
-- entry: masked
-- input { [0.0, 1.0] } output { [0.0, 1.5] [0.0, 1.5] }
-- entry: empty_loop
-- input { 0i64 0.0 } output { 1.0 1.0 }
-- input { 1i64 4.0 } output { 3.0 3.0 }
-- entry: slice_never_taken
-- input { [1.0, 2.0] 5i64 } output { [0.0, 0.0] }
-- input { [1.0, 0.0] 1i64 } output { [0.0, 2.0] }
-- entry: row_never_chosen
-- input { [[1.0, 2.0]] 7i64 } output { [[4.0, 8.0]] }
-- input { [[1.0, 2.0], [3.0, 4.0]] 1i64 } output { [[0.0, 0.0], [12.0, 16.0]] }
-- entry: recursion
-- input { [4.0, 0.0] 1.0 } output { 3.0 3.0 }
-- entry: unread_column
-- input { [[1f32, 2f32], [3f32, 4f32]] [[5f32, f32.inf], [6f32, f32.nan]] } output { [[5f32, 6f32], [5f32, 6f32]] }
-- entry: large_unread_column
-- input { 64i64 } output { 258048f32 }
-- entry: later_prefixes
-- input { [2.0, 3.0, f64.inf, 5.0] } output { [3.0, 2.0, 0.0, 0.0] [3.0, 2.0, 0.0, 0.0] }
-- entry: given_rule
-- input { [0.0, 4.0] } output { [0.0, 0.25] }
-- entry: second_at_zero_weight
-- input { 4.0 } output { 0.25 0.25 }
-- entry: still_infinite
-- input { 0.0 } output { f64.inf f64.inf }

def both [n] (f: [n]f64 -> f64) (xs: [n]f64) =
  (tabulate n (\i -> jvp f xs (tabulate n (\j -> f64.bool (i == j)))), vjp f xs 1)

def slopes (f: f64 -> f64) x = (jvp f x 1, vjp f x 1)

entry unread_element = both (\xs -> (map f64.sqrt xs)[1])
entry not_the_maximum = both (\xs -> f64.maximum (map f64.sqrt xs))
entry masked = both (\xs -> f64.sum (map2 (\x i -> f64.i64 i * (f64.sqrt x + f64.log x)) xs (indices xs)))
entry empty_loop (n: i64) = slopes (\x -> loop s = x for _i < n do s * f64.sqrt x)

entry slice_never_taken (x: []f64) (k: i64) =
  vjp (\x -> loop s = 0 for _i < length x - k + 1 do s + f64.sum (map f64.sin (drop k x))) x 1

entry row_never_chosen [n] (a: [n][]f64) (i: i64) =
  let f (a: [n][]f64) =
    let row = if 0 <= i && i < n then a[i] else a[0]
    in loop s = 0 for _k < 2 do s + f64.sum (map (** 2) (opaque row))
  in vjp f a 1

def walk (ws: []f64) (k: i64) (x: f64) : f64 = if k == length ws then x else f64.sqrt ws[k] * walk ws (k + 1) x + x

entry recursion (ws: []f64) = slopes (walk ws 0)

def product a b = map (\row -> map (\column -> f32.sum (map2 (*) row column)) (transpose b)) a

entry unread_column a b = vjp (\a -> f32.sum (product a b)[:, 0]) a 1

entry large_unread_column (n: i64) =
  let b = opaque (tabulate_2d n n (\_ j -> if j == 0 then f32.inf else 1))
  let weights = opaque (tabulate_2d n n (\_ j -> f32.bool (j > 0)))
  in f32.sum (flatten (opaque (vjp (`product` b) (opaque (replicate n (replicate n 1))) weights)))

entry later_prefixes = both (\xs -> (scan (*) 1 xs)[1])
entry given_rule (xs: []f64) = vjp (\xs -> (map (with_vjp f64.sqrt (\y w -> w / (2 * y))) xs)[1]) xs 1
entry second_at_zero_weight (x: f64) = slopes (\weight -> vjp f64.sqrt x weight) 0
entry still_infinite = slopes f64.sqrt
