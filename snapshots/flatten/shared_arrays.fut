module pairs : {type t val make : i32 -> t val first : *t -> (i32, i32)} = {
  type t = ([2]i32, [2]i32)
  def make (x: i32) : t = let xs = [x, x] in (xs, xs)
  def first ((xs, ys): *t) = let xs[0] = 7 in (xs[0], ys[0])
}

def main x = pairs.first (pairs.make x)
