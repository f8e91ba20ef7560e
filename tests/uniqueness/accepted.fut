-- Consumption that the rules allow, and that must leave other values intact.
-- ==
-- entry: inferred
-- input { [1, 2] } output { [9, 3] [9, 2] [1, 2] }

-- ==
-- entry: fields
-- input { [1, 2] } output { [0, 2] [1, 0] }

-- ==
-- entry: buffers
-- input { [1, 1] } output { [4, 1] }

-- ==
-- entry: piped
-- input { [1, 2] } output { [0, 3] }

-- ==
-- entry: abstract_constant
-- input { 5 } output { 5 0 }

def bumped xs = map (+ 1i32) xs

entry inferred xs =
  let duplicate ys = copy ys
  in (bumped xs with [0] = 9, duplicate xs with [0] = 9, xs)

entry fields (xs: []i32) =
  let r = {a = copy xs, b = copy xs}
  let a = r.a with [0] = 0
  in (a, r.b with [1] = 0)

entry buffers (xs: *[]i32) =
  let spare = copy xs
  in (loop (from, to) = (xs, spare) for _ < 3 do let to[0] = from[0] + 1 in (to, from)).0

entry piped (xs: []i32) = (xs |> map (+ 1)) with [0] = 0

module cell : {type t val zero : t val set : *t -> i32 -> *t val get : t -> i32} = {
  type t = [1]i32
  def zero = [0]
  def set (cell: *t) x = cell with [0] = x
  def get (cell: t) = cell[0]
}

entry abstract_constant x = let changed = cell.set cell.zero x in (cell.get changed, cell.get cell.zero)

-- ==
-- entry: bound_first
-- input { [5, 5] } output { [1, 6] }

entry bound_first (xs: *[]i32) = loop ys = xs with [0] = 0 for i < length xs do ys with [i] = ys[i] + 1

-- A `*` inside an abbreviation does not make a parameter consuming.
-- ==
-- entry: starred_abbreviation
-- input { [1, 2] } output { 3 [1, 2] }
type starred [n] = *[n]i32

def total [n] (xs: starred [n]) = i32.sum xs

entry starred_abbreviation (xs: []i32) = (total xs, xs)
