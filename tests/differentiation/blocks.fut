-- Operators that have no rule of their own are differentiated in parallel blocks.
-- ==
-- entry: wide rows by_input product_bins
-- input { 0i64 } output { true }
-- input { 1i64 } output { true }
-- input { 37i64 } output { true }
-- input { 3000i64 } output { true }
-- entry: ties
-- input { 1000i64 } output { [0i64, 1, 2] }

def agrees n (f: [n]f64 -> f64) =
  let (xs, direction) = unzip (tabulate n (\i -> (1 + f64.sin (f64.i64 i) / 50, f64.cos (f64.i64 (3 * i)))))
  let (value, slopes) = vjp2 f xs 1
  let close a b = f64.abs (a - b) <= 1e-8 * f64.abs a
  in close value (f xs) && close (jvp f xs direction) (f64.sum (map2 (*) direction slopes))

def compose (a: f64, b) (c, d) = (a * c, b * c + d)

entry wide n =
  let join (p, q, r, s, k: i32) (p', q', r', s', k') = (compose p p', compose q q', compose r r', compose s s', k + k')
  let steps xs = map (\x -> ((x, 1), (0.5, x), (x / 2, x), (1 / x, 2), 1)) xs
  in agrees n (\xs -> f64.sum (map (\(p, q, r, s, k) -> p.1 + q.1 * r.1 + s.1 / f64.i32 k) (scan join ((1, 0), (1, 0), (1, 0), (1, 0), 0) (steps xs))))

entry rows n =
  let times a b = map (\row -> map (\column -> f64.sum (map2 (*) row column)) (transpose b)) a
  let turn x = [[f64.cos x, f64.sin x], [-f64.sin x, f64.cos x * x]]
  in agrees n (\xs -> f64.sum (flatten_3d (scan times [[1, 0], [0, 1]] (map turn xs))))

entry by_input n = agrees n (\xs -> let c = f64.sum xs / 1e7 in reduce (\a b -> a + b + c * a * b) 0 xs)

entry product_bins n =
  agrees n (\xs -> f64.sum (flatten (reduce_by_index_2d [[1, 2], [3, 4]] (*) 1 (tabulate n (\i -> (i % 3, i % 5 - 1))) xs)))

entry ties n =
  let larger (a: f64, i: i32) (b, j) = if b > a then (b, j) else (a, i)
  let slopes = vjp (\xs -> f64.sum (map (.0) (hist larger (-1, 0) 3 (tabulate n (% 3)) (map (\x -> (x, 0)) xs)))) (replicate n 1) 1
  in filter (\i -> slopes[i] == 1) (iota n)
