-- Newton's method on Rosenbrock's valley, whose lowest point is all ones.
-- The Hessian is forward mode over reverse mode.
--
--     arrc run examples/newton.fut 100 '[-1.2, 1, 0.5]'
--
-- ==
-- input { 100 [-1.2, 1, 0.5] } output { [1.0, 1, 1] }
-- entry: hessian
-- input { [1.0, 1] } output { [[802.0, -400], [-400.0, 200]] }

def valley [n] (x: [n]f64) : f64 =
  f64.sum (tabulate (n - 1) (\i -> 100 * (x[i + 1] - x[i] ** 2) ** 2 + (1 - x[i]) ** 2))

def gradient [n] (x: [n]f64) : [n]f64 = vjp valley x 1

entry hessian [n] (x: [n]f64) : [n][n]f64 =
  jmp gradient x (tabulate_2d n n (\i j -> f64.bool (i == j)))

-- Gauss-Jordan elimination, without pivoting.
def solve [n] (a: [n][n]f64) (b: [n]f64) : [n]f64 =
  let reduced =
    loop rows = map2 (\row x -> row ++ [x]) a b for p < n do
      let pivot = map (/ rows[p, p]) rows[p]
      in map2 (\i row -> if i == p then pivot else map2 (\x y -> x - row[p] * y) row pivot) (iota n) rows
  in reduced[:, n]

entry main [n] (steps: i32) (start: [n]f64) : [n]f64 =
  iterate steps (\x -> map2 (-) x (solve (hessian x) (gradient x))) start
