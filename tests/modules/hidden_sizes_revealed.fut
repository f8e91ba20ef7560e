-- Applying a parametric module can put a type that hides sizes in the place of a parameter.
-- ==
-- input { [[1, 2], [3, 4]] } output { [6, 14] [6, 14] 10 [1, 2] }

module type measured = {
  type~ t
  val measure : t -> i32
  val keep : t -> t
}

module doubled (M: measured) = {
  def twice (x: M.t) = 2 * M.measure x
  def both (x: M.t, y: M.t) = M.measure x + M.measure y
  def kept (x: M.t) = M.keep x
}

module rows = doubled {
  type~ t = []i32
  def measure = i32.sum
  def keep 'a (x: a) = x
}

def main (xss: [][]i32) =
  (map rows.twice xss, map (\xs -> rows.twice xs) xss, rows.both (xss[0], xss[1]), rows.kept xss[0])
