-- Sums over a batch, whose terms the return sweep computes, and which it may take in pieces.

def linear ws x = map (\w -> f64.sum (map2 (*) x w)) ws
def sample w1 w2 x = f64.sum (map (** 2) (linear w2 (map f64.tanh (linear w1 x))))
def matrix (seed: i64) n m = opaque (tabulate_2d n m (\i j -> f64.sin (f64.i64 (seed + 3 * i + 7 * j))))
def dot a b = f64.sum (map2 (\x y -> f64.sum (map2 (*) x y)) a b)
def close (a: f64) b = f64.abs (a - b) < 1e-10 * (1 + f64.abs a)

def agree (n: i64) (h: i64) (finish: [n]f64 -> f64) =
  let loss (w1, w2, xs) = finish (map (sample w1 w2) xs)
  let (point, along) = ((matrix 1 h 3, matrix 2 2 h, matrix 3 n 3), (matrix 4 h 3, matrix 5 2 h, matrix 6 n 3))
  let ((value, slope), (again, (a, b, c))) = (jvp2 loss point along, vjp2 loss point 1)
  in close value again && close slope (dot a along.0 + dot b along.1 + dot c along.2)

-- ==
-- entry: mean root
-- input { 0i64 4i64 } output { true }
-- input { 1i64 1i64 } output { true }
-- input { 7i64 5i64 } output { true }
entry mean n h = agree n h (\terms -> 1 - f64.sum terms / 7)
entry root n h = agree n h (\terms -> f64.sqrt (1 + f64.sum terms))

-- The gradient needs no element of `x`, and fails as the function does.
-- ==
-- entry: checked
-- input { [[1.0, 2.0], [3.0, 4.0]] 1i64 } output { [[0.0, 0.0], [1.0, 2.0]] }
-- input { [[1.0, 2.0], [3.0, 4.0]] 2i64 } error: out of bounds
entry checked [n][m] (x: [n][m]f64) (rows: i64) =
  vjp (\x -> f64.sum (tabulate rows (\i -> f64.sum (tabulate m (\j -> x[i + 1, j] * f64.i64 (j + 1)))))) x 1

-- ==
-- entry: rows_of_a_table
-- input { [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]] 3i64 } output { [[10.0, 14.0], [1.0, 2.0], [1.0, 2.0]] }
entry rows_of_a_table [n][m] (w: [n][m]f64) (steps: i64) =
  vjp (\w -> f64.sum (loop s = replicate m 0 for i < steps do map3 (\s a b -> s + a * b) s w[0] w[i])) w 1
