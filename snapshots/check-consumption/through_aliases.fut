def main (grid: *[][]i32) =
  let columns = transpose grid
  let first = columns[0]
  let grid[0, 0] = 1
  in (grid, first)
