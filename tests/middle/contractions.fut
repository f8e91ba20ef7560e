-- Sums of products over several maps and sums, beside the same sums as loops, which are never made products.
-- ==
-- entry: padded guarded causal
-- input { 2i64 3i64 } output { true }
-- input { 9i64 11i64 } output { true }
-- entry: slopes
-- input { 2i64 3i64 1i64 } output { true }
-- input { 7i64 13i64 3i64 } output { true }
-- input { 6i64 24i64 17i64 } output { true }

def total n (term: i64 -> f32) = loop sum = 0 for i < n do sum + term i
def numbers (seed: i64) n = tabulate n (\i -> f32.i64 ((i * i + seed * i) % 7 - 3))
def filters n p : [n][n][p][p]f32 = unflatten_4d (numbers 1 (n * n * p * p))
def image n w : [n][w][w]f32 = unflatten_3d (numbers 2 (n * w * w))
def same xs ys = and (map2 (\x y -> x == y || f32.isnan x && f32.isnan y) (flatten_3d xs) (flatten_3d ys))

entry padded n w =
  let (ks, x) = opaque (filters n 3, image n w)
  let at c i j = if i >= 0 && i < w && j >= 0 && j < w then x[c, i, j] else 0
  let term (k: [n][3][3]f32) i j c a b = k[c, a, b] * at c (i + a - 1) (j + b - 1)
  in same (map (\k -> tabulate_2d w w (\i j -> f32.sum (flatten_3d (tabulate_3d n 3 3 (term k i j))))) ks)
          (map (\k -> tabulate_2d w w (\i j -> total n (\c -> total 3 (\a -> total 3 (term k i j c a))))) ks)

-- An infinite weight must not reach the points at which its term is left out.
entry guarded n w =
  let (ks, x) = opaque (filters n 3 with [1, 1, 0, 0] = f32.inf, map (map (map (+ 9))) (image n w))
  let term (k: [n][3][3]f32) i j c a b = if i + a > 0 && j + b > 0 && i + a <= w && j + b <= w then k[c, a, b] * x[c, i + a - 1, j + b - 1] else 0
  let sum count f = f32.sum (tabulate count f)
  in same (map (\k -> tabulate_2d w w (\i j -> sum n (\c -> sum 3 (\a -> sum 3 (term k i j c a))))) ks)
          (map (\k -> tabulate_2d w w (\i j -> total n (\c -> total 3 (\a -> total 3 (term k i j c a))))) ks)

entry causal n w =
  let x = opaque (image n (3 * w))
  let scores dot = map (\qs -> tabulate_2d (3 * w) (3 * w) (\i j -> if j <= i then dot qs[i] qs[j] else -f32.inf)) x
  in same (scores (\a b -> f32.sum (map2 (*) a b))) (scores (\a b -> total (3 * w) (\i -> a[i] * b[i])))

entry slopes n w p =
  let (ks, x, m) = opaque (filters n p, image n w, w - p + 1)
  let convolve sum (ks: [n][n][p][p]f32, x: [n][w][w]f32) =
    map (\k -> tabulate_2d m m (\i j -> sum n (\c -> sum p (\a -> sum p (\b -> k[c, a, b] * x[c, i + a, j + b]))))) ks
  let (dk, dx) = vjp (convolve (\count f -> f32.sum (tabulate count f))) (ks, x) (image n m)
  let (dk', dx') = vjp (convolve total) (ks, x) (image n m)
  in same dx dx' && and (map2 same dk dk')
