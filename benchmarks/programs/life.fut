-- Conway's Game of Life on a torus, with a byte for each cell.
-- ==
-- compiled input { 700i64 40 } auto output

def seed (i: i64) : i8 = i8.u32 ((u32.i64 i * 2654435761 >> 13) % 3 / 2)

def step [n] (board: [n][n]i8) : [n][n]i8 =
  let across = map (\row -> map3 (\l c r -> l + c + r) (rotate (-1) row) row (rotate 1 row)) board
  let around = map3 (map3 (\u c d -> u + c + d)) (rotate (-1) across) across (rotate 1 across)
  in map2 (map2 (\count cell -> i8.bool (count == 3 || cell == 1 && count == 4))) around board

def main n steps = i64.sum (map i64.i8 (flatten (iterate steps step (tabulate_2d n n (\i j -> seed (i * n + j))))))
