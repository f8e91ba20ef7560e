-- The log likelihood of a Gaussian process, by a Cholesky factorisation and a triangular solve.
-- ==
-- compiled input { 600i64 } auto output

def dot [n] (a: [n]f64) (b: [n]f64) = f64.sum (map2 (*) a b)

def cholesky [n] (a: [n][n]f64) : [n][n]f64 =
  loop l = replicate n (replicate n 0) for j < n do
    let pivot = f64.sqrt (a[j, j] - dot l[j, :j] l[j, :j])
    let column = tabulate n (\i -> if i < j then 0 else if i == j then pivot else (a[i, j] - dot l[i, :j] l[j, :j]) / pivot)
    in l with [:, j] = column

def solve [n] (l: [n][n]f64) (b: [n]f64) = loop y = replicate n 0 for i < n do y with [i] = (b[i] - dot l[i, :i] y[:i]) / l[i, i]

def main n =
  let xs = tabulate n (\i -> f64.i64 i / 20)
  let l = cholesky (map (\x -> map (\y -> f64.exp (-((x - y) ** 2)) + if x == y then 0.1 else 0) xs) xs)
  let z = solve l (map f64.sin xs)
  in -0.5 * dot z z - f64.sum (tabulate n (\i -> f64.log l[i, i]))
