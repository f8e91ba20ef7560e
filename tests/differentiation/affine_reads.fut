-- The adjoint of a read at an affine index is a gather. Each entry compares it with forward mode.
-- ==
-- entry: shifted reversed strided rotated wrapped clamped correlation convolution dilated pooled rows stencil padded nested_arms
-- input { 7i64 3i64 } output { true }
-- input { 3i64 5i64 } output { true }
-- input { 1i64 1i64 } output { true }
-- input { 0i64 2i64 } output { true }
-- input { 4i64 0i64 } output { true }

def agrees (size: i64) (f: [size]f64 -> f64) =
  let xs = tabulate size (\i -> f64.sin (f64.i64 (i * i) + 1))
  let forward = tabulate size (\i -> jvp f xs (tabulate size (\j -> f64.bool (i == j))))
  in and (map2 (\a b -> f64.abs (a - b) < 1e-9) forward (vjp f xs 1))

def weigh xs = f64.sum (map2 (\i x -> f64.sin (f64.i64 i + x)) (indices xs) xs)
def sum (n: i64) (term: i64 -> f64) = f64.sum (tabulate n term)

entry shifted n k = agrees (n + k) (\xs -> weigh (tabulate n (\i -> xs[i + k] * xs[i])))
entry reversed n k = agrees (n + k) (\xs -> weigh (tabulate n (\i -> xs[n - 1 - i + k] ** 2)))
entry strided n k = agrees (3 * n + k) (\xs -> weigh (tabulate n (\i -> xs[3 * i + k] * xs[2 * (n - i) - 1])))
entry rotated n k = agrees n (\xs -> weigh (map3 (\l c r -> l * c + r) (rotate (-k) xs) xs (rotate 1 xs)))

entry wrapped n k = agrees n (\xs -> weigh (tabulate n (\i -> xs[(i + k) % n] * xs[(i - 1) % n])))
entry clamped n k = agrees n (\xs -> weigh (tabulate n (\i -> xs[i64.min (i + k) (n - 1)] * xs[i64.max 0 (i - 1)])))

entry correlation n k =
  agrees (n + 2 * k) (\xs -> weigh (tabulate n (\i -> sum k (\j -> xs[n + k + j] * xs[i + j]))))

entry convolution n k =
  agrees (2 * n + k) (\xs -> weigh (tabulate n (\i -> sum k (\j -> f64.i64 (j + 1) * xs[2 * (n - 1 - i) + k - 1 - j]))))

entry dilated n k = agrees (n + 2 * k) (\xs -> weigh (tabulate n (\i -> sum k (\j -> f64.i64 (j + 1) * xs[i + 2 * j]))))
entry pooled n k = agrees (2 * n + k + 1) (\xs -> weigh (tabulate n (\i -> f64.maximum (tabulate 3 (\j -> xs[2 * i + j + k])))))
entry rows n k = agrees (n * k) (\xs -> weigh (tabulate n (\i -> sum k (\j -> f64.i64 j * xs[i * k + j] ** 2))))

entry stencil n k =
  let step (u: [n][k]f64) =
    tabulate_2d n k (\i j -> if i == 0 || j == 0 || i == n - 1 || j == k - 1 then 0 else u[i - 1, j] * u[i + 1, j] + u[i, j - 1] - u[i, j + 1])
  in agrees (n * k) (\xs -> weigh (flatten (iterate 2 step (unflatten xs))))

entry padded n k =
  let f (image: [n][k]f64) =
    let at i j = if i >= 0 && i < n && j >= 0 && j < k then image[i, j] else 0
    let filter c i j = f64.sum (flatten (tabulate_2d 3 3 (\a b -> f64.i64 (c + 3 * a + b) * at (i + a - 1) (j + b - 1))))
    in weigh (flatten_3d (tabulate_3d 2 n k filter))
  in agrees (n * k) (unflatten >-> f)

entry nested_arms n k =
  agrees n (\xs -> weigh (tabulate n (\i -> if i < k then xs[i] else if i + 1 < n then xs[i + 1] * xs[i - k] else xs[0])))

-- Windows that reach past either end of the array, or lie wholly beyond it.
-- ==
-- entry: past_the_ends
-- input { -1i64 [1.0, 1.0, 1.0, 1.0] } output { [3.0, 6.0, 6.0, 5.0] }
-- input { 2i64 [1.0, 1.0, 1.0, 1.0] } output { [0.0, 0.0, 1.0, 3.0] }
-- input { -5i64 [1.0, 1.0, 1.0, 1.0] } output { [3.0, 0.0, 0.0, 0.0] }
-- input { 9i64 [1.0, 1.0, 1.0, 1.0] } output { [0.0, 0.0, 0.0, 0.0] }
-- input { 0i64 empty([0]f64) } output { empty([0]f64) }
entry past_the_ends [n] (shift: i64) (xs: [n]f64) =
  let at (xs: [n]f64) k = if 0 <= k && k < n then xs[k] else 0
  in vjp (\xs -> f64.sum (tabulate n (\i -> f64.sum (tabulate 3 (\a -> f64.i64 (a + 1) * at xs (i + a + shift)))))) xs 1
