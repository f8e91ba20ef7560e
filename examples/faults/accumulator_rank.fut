-- An accumulator updated at the wrong rank. The map reads whole rows of `table`,
-- so the gradient must add whole rows into an accumulator, not single elements.
-- The rule: an update addresses as many dimensions as its accumulator has.
-- Look at the program after `expand-derivatives`, and at the accumulators analysis.
--
--     arrc run examples/faults/accumulator_rank.fut '[2, 0, 2]' '[[1, 2], [3, 4], [5, 6]]'
--
-- ==
-- input { [2, 0, 2] [[1, 2], [3, 4], [5, 6]] } output { [[2, 4], [0, 0], [20, 24]] }

def energy (picks: []i64) (table: [][]f32) : f32 =
  f32.sum (map (\pick -> f32.sum (map (** 2) table[pick])) picks)

def main [n] [m] (picks: []i64) (table: [n][m]f32) : [n][m]f32 =
  vjp (energy picks) table 1
