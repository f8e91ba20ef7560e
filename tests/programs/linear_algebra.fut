-- A parametric module of linear algebra, used whole and inside maps.

module type field = {
  type t
  val + : t -> t -> t
  val - : t -> t -> t
  val * : t -> t -> t
  val / : t -> t -> t
  val < : t -> t -> bool
  val i64 : i64 -> t
  val abs : t -> t
  val sqrt : t -> t
}

module algebra (T: field) : {
  type t = T.t
  val product [n] [k] [m] : [n][k]t -> [k][m]t -> [n][m]t
  val inverse [n] : [n][n]t -> [n][n]t
  val cholesky [n] : [n][n]t -> [n][n]t
  val eye : (n: i64) -> [n][n]t
} = {
  type t = T.t
  def dot xs ys = T.(reduce (+) (i64 0) (map2 (*) xs ys))
  def product a b = map (\row -> map (dot row) (transpose b)) a
  def eye n = tabulate_2d n n (\i j -> T.i64 (i64.bool (i == j)))

  def strongest [n] (xs: [n]t) =
    (reduce_comm (\(a, i) (b, j) -> if a T.< b then (b, j) else if b T.< a then (a, i) else if j < i then (b, j) else (a, i))
                 (T.i64 (-1), 0)
                 (zip (map T.abs xs) (iota n))).1

  def eliminate [m] [n] (a: [m][n]t) =
    loop a for i < i64.min m n do
      let j = i + strongest a[i:, i]
      let pivot = map (T./ a[j, i]) a[j]
      in tabulate m (\r ->
           let row = a[if r == j then i else r]
           in if r == i then pivot else map2 (\x p -> T.(x - row[i] * p)) row pivot)

  def inverse [n] (a: [n][n]t) = (eliminate (map2 (++) a (eye n)))[:, n:] :> [n][n]t

  def cholesky [n] (a: [n][n]t) =
    loop l = replicate n (replicate n (T.i64 0)) for j < n do
      let diagonal = T.(sqrt (a[j, j] - dot l[j, :j] l[j, :j]))
      let column = tabulate n (\i -> if i < j then T.i64 0 else T.((a[i, j] - dot l[i, :j] l[j, :j]) / diagonal))
      in l with [:, j] = column
}

module double = algebra f64

def definite [n] (a: [n][n]f64) = map2 (map2 (+)) (double.product a (transpose a)) (double.eye n)
def close [n] (a: [n][n]f64) b = f64.maximum (map2 (\x y -> f64.abs (x - y)) (flatten a) (flatten b)) < 1e-9

def holds [n] (a: [n][n]f64) =
  let a = definite a
  let l = double.cholesky a
  in close (double.product a (double.inverse a)) (double.eye n) && close (double.product l (transpose l)) a

-- ==
-- entry: whole
-- random input { [21][21]f64 } output { true }
entry whole = holds

-- ==
-- entry: batched
-- random input { [50][3][3]f64 } output { true }
entry batched [n] (all_of_them: [][n][n]f64) = all holds all_of_them
