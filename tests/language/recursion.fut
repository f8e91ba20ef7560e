-- Recursion that captures arrays, consumes, changes sizes, and passes through another recursive function.
-- ==
-- entry: captured
-- input { [1, 2, 3] } output { 6 }

-- ==
-- entry: in_place
-- input { [0, 0, 0] } output { [0, 1, 2] }

-- ==
-- entry: nested
-- input { 3 2 } output { 16 }

-- ==
-- entry: shadowing
-- input { 4f32 } output { 2 }

def sum_to (f: i64 -> i32) (n: i64) : i32 = if n == 0 then 0 else f (n - 1) + sum_to f (n - 1)
entry captured (xs: []i32) = sum_to (\i -> xs[i]) (length xs)

def fill [n] (xs: *[n]i32) (i: i64) : *[n]i32 = if i == n then xs else fill (xs with [i] = i32.i64 i) (i + 1)
entry in_place (xs: *[]i32) = fill xs 0

def tree (leaf: () -> i32) (depth: i32) : i32 = if depth == 0 then leaf () else sum_to (\_ -> tree leaf (depth - 1)) 2
entry nested depth x = tree (\() -> x) depth

def root (x: f32) : f32 = f32.sqrt x

module rounded = {
  -- A function is in scope in its own body, so the one that it shadows needs another name.
  local def exact = root
  def root (x: f32) : i32 = i32.f32 (exact x)
}

entry shadowing = rounded.root

-- ==
-- entry: own_operator
-- input { 2 } output { 5 }

module offset = {
  def (a: i32) + (b: i32) : i32 = a i32.+ b - -1
}

entry own_operator x = x offset.+ x
