-- A parametric library over a field, with sizes in its module type.
-- ==
-- entry: solve
-- input { [[2.0, 1.0], [1.0, 3.0]] [3.0, 5.0] } output { [0.8, 1.4] }

-- ==
-- entry: kronecker
-- input { [[1, 2]] [[1], [10]] } output { [[1, 2], [10, 20]] }

-- ==
-- entry: blocks
-- input { [[1]] [[2, 3]] } output { [[1, 2, 3], [1, 2, 3]] }

module type field = {
  type t
  val + : t -> t -> t
  val - : t -> t -> t
  val * : t -> t -> t
  val / : t -> t -> t
  val < : t -> t -> bool
  val i64 : i64 -> t
  val abs : t -> t
}

module type algebra = {
  type t
  val dot [n] : [n]t -> [n]t -> t
  val product [n] [m] [p] : [n][m]t -> [m][p]t -> *[n][p]t
  val kronecker [n] [m] [p] [q] : [m][n]t -> [p][q]t -> [m * p][n * q]t
  val block [a] [b] [c] [d] : (nw: [a][c]t) -> (ne: [a][d]t) -> (sw: [b][c]t) -> (se: [b][d]t) -> [a + b][c + d]t
  val inverse [n] : [n][n]t -> [n][n]t
  val eye : (n: i64) -> [n][n]t
}

module mk_algebra (F: field) : algebra with t = F.t = {
  type t = F.t

  def dot [n] (xs: [n]t) (ys: [n]t) = F.(reduce (+) (i64 0) (map2 (*) xs ys))
  def product xss yss = map (\xs -> map (dot xs) (transpose yss)) xss
  def eye n = tabulate_2d n n (\i j -> F.i64 (i64.bool (i == j)))

  def kronecker [n] [m] [p] [q] (xss: [m][n]t) (yss: [p][q]t) =
    map (map (\x -> map (map (F.* x)) yss)) xss |> map transpose |> flatten |> map flatten

  def block nw ne sw se = map2 (++) nw ne ++ map2 concat sw se

  local def argmax xs =
    (reduce_comm (\(a, i) (b, j) -> if a F.< b then (b, j) else if b F.< a then (a, i) else (a, i64.min i j))
                 (F.i64 0, 0)
                 (zip xs (indices xs))).1

  def eliminate [m] [n] (rows: [m][n]t) =
    loop rows for i < i64.min m n do
      let pivot = rows[i:, i] |> map F.abs |> argmax |> (+ i)
      let scaled = map (F./ rows[pivot, i]) rows[pivot]
      in tabulate m (\j ->
           if j == i then scaled
           else let row = rows[if j == pivot then i else j]
                in map2 (\x y -> F.(x - row[i] * y)) row scaled)

  def inverse [n] (rows: [n][n]t) : [n][n]t =
    let wide = eliminate (map2 (++) rows (eye n))
    in wide[0:n, n:n * 2] :> [n][n]t
}

module reals = mk_algebra f64
module integers = mk_algebra i32

entry solve a b = map (reals.dot b) (reals.inverse a)
entry kronecker a b = integers.kronecker a b
entry blocks a b = integers.block a b a b
