-- A derivative fails where its function would, though it may need none of the function's values.
-- ==
-- entry: shifted shifted_inside constant_term in_a_loop in_an_arm in_an_operator in_a_call forward asserted
-- input { [1.0, 2.0, 3.0] 1i64 } error: .
-- entry: shifted
-- input { [1.0, 2.0, 3.0] 0i64 } output { [0.0, 1.0, 2.0] }
-- entry: constant_term in_an_arm in_an_operator in_a_call asserted
-- input { [1.0, 2.0, 3.0] 0i64 } output { [1.0, 1.0, 1.0] }
-- entry: unneeded
-- input { [1.0, 2.0, 3.0] 1i64 } output { [1.0, 1.0, 1.0] }

entry shifted (xs: []f64) (k: i64) = vjp (\x -> f64.sum (map (\i -> x[i + k] * f64.i64 i) (indices xs))) xs 1
entry shifted_inside (xs: []f64) (k: i64) = vjp (\x -> f64.sum (map f64.sin (map (\i -> x[i + k] * 2) (indices xs)))) xs 1
entry constant_term (xs: []f64) (k: i64) = vjp (\x -> f64.sum x + xs[k + 2]) xs 1
entry in_a_loop (xs: []f64) (k: i64) = vjp (\x -> loop s = f64.sum x for i < 3 do s + xs[i + k]) xs 1
entry in_an_arm (xs: []f64) (k: i64) = vjp (\x -> f64.sum x + if k > 0 then xs[k + 2] else 0) xs 1

entry in_an_operator (xs: []f64) (k: i64) =
  vjp (\x -> f64.sum x + reduce (\a b -> assert (k == 0 || a + b < 6) (a + b)) 0 xs) xs 1

def walk (xs: []f64) (i: i64) (last: i64) : f64 = if i > last then 0 else xs[i] + walk xs (i + 1) last

entry in_a_call (xs: []f64) (k: i64) = vjp (\x -> f64.sum x + walk xs 0 (k + 2)) xs 1
entry forward (xs: []f64) (k: i64) = jvp (\x -> x + f64.sum (map (\i -> xs[i + k]) (indices xs))) 0 1
entry asserted (xs: []f64) (k: i64) = vjp (\x -> f64.sum x + f64.i64 (6 / (k - 1))) xs 1

-- What the function itself does not need, it does not check.
entry unneeded (xs: []f64) (k: i64) = vjp (\x -> (f64.sum x, xs[k + 2]).0) xs 1
