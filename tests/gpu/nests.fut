-- Nests that are distributed when the inner width is large, and run a thread for each row when it is small.
-- ==
-- entry: normalise iterated chosen updated gathered
-- input { 0i64 40i64 } auto output
-- input { 7i64 5i64 } auto output
-- input { 7i64 300i64 } auto output
-- input { 300i64 40i64 } auto output
-- input { 130i64 200i64 } auto output

def grid n m = opaque (tabulate_2d n m (\i j -> i32.i64 ((i * 31 + j * 17) % 101)))

entry normalise n m = map (\row -> let top = i32.maximum row in map (top -) (scan (+) 0 row)) (grid n m)

entry iterated n m =
  unzip (map (\row -> loop (a, b) = (row, row) for t < 3 do (map2 (+) b (scan (+) 0 a), map (+ t) a)) (grid n m))

entry chosen n m = map (\row -> if m % 2 == 0 then scan (+) 0 row else map (* i32.sum row) row) (grid n m)

entry updated n m =
  map (\row ->
         let first = row[0]
         let sums = scan (+) 0 row with [1:3] = [first, -first]
         let sums[0] = i32.sum sums
         in map (+ first) sums)
      (grid n m)

entry gathered n m = let rows = grid n m in tabulate n (\i -> reverse rows[(i * 3) % n])
