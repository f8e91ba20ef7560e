-- The copies of a large helper in one kernel become one, in a loop.
-- ==
-- entry: chained side_by_side of_rows alternating
-- input { [3, 8, 5, 12, 0, 41] } auto output

-- ==
-- entry: failing
-- input { [3, 8] } auto output
-- input { [3, -900] } error: .

def queue (seed: i32) =
  let line =
    loop line = [seed % 9, seed % 4] for turn < 5 do
      if length line == 0 then [turn] else
      match line[0] % 3
      case 0 -> drop 1 line ++ [turn, seed]
      case 1 -> [line[0] + 1] ++ reverse line ++ take 1 line
      case _ -> drop 1 line
  in i32.sum line + seed

def other (seed: i32) = i32.maximum (loop xs = [seed] for turn < seed % 4 do scan (+) 0 (xs ++ [turn]))

entry chained = map (queue >-> queue >-> queue >-> queue >-> queue >-> queue)

entry side_by_side =
  map (\x -> let (a, b, c) = (queue x, queue (x + 1), queue (2 * x))
             let d = queue (a - c)
             in [a, b, queue (b + d), d, queue (queue c)])

entry of_rows [n] (xs: [n]i32) =
  let weigh (row: [n]i32) x = i32.sum (scan (+) 0 (map (\y -> queue (x + y) % 7) row))
  in map (\row -> let step = weigh row in step (step (step (step (step row[0]) + 1)) * 2))
         (opaque (tabulate n (\i -> rotate i xs)))

entry alternating = map (queue >-> other >-> queue >-> other >-> queue >-> other >-> queue >-> other >-> queue)

entry failing =
  let step x = let y = queue x in assert (y > -1000) y
  in map (step >-> step >-> step >-> step >-> step >-> step)
