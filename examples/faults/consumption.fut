-- Use after consumption. `with` updates in place, so it consumes `grid` and
-- all its aliases. The rule: a use of anything that may refer to consumed
-- memory is an error. The same rule checks the output of every pass.
-- To mend the program, write `copy grid[0]`.
--
--     arrc run examples/faults/consumption.fut '[[1, 2], [3, 4]]'
--
-- ==
-- error: consumed

def main (grid: *[][]i32) : (i32, [][]i32) =
  let row = grid[0]
  let tail = row[1:]
  let cleared = grid with [0, 1] = 0
  in (tail[0], cleared)
