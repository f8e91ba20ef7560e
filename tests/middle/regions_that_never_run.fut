-- Nothing that can fail, hang or allocate much leaves a map or a loop that may not run.
-- ==
-- entry: sum_of_tail
-- input { [1, 2, 3] } output { [6, 7, 8] }
-- input { empty([0]i32) } output { empty([0]i32) }
-- entry: differences
-- input { [1, 2, 4] } output { [1, 3, 3] }
-- input { empty([0]i32) } output { empty([0]i32) }
-- entry: ends
-- input { [1, 2, 4] } output { 15 }
-- input { empty([0]i32) } output { 0 }
-- entry: huge_scan
-- input { 3i64 [1i64, 2i64] } output { [3i64, 6i64] }
-- input { 100000000000i64 empty([0]i64) } output { empty([0]i64) }
-- entry: long_sum
-- input { 1i64 4i64 } output { 6i64 }
-- input { 0i64 1000000000000000i64 } output { 0i64 }
-- entry: chain
-- input { [1, 2, 3] [1i64] } output { [17] }
-- input { empty([0]i32) empty([0]i64) } output { empty([0]i32) }
-- input { empty([0]i32) [0i64] } error: .
-- entry: inner_level
-- input { [1, 2] [3, 4] } output { [[6, 7], [7, 8]] }
-- input { empty([0]i32) [3, 4] } output { empty([2][0]i32) }
-- entry: never_entered
-- input { 0 [1, 2] 5i64 } output { 0 }
-- input { 3 [1, 2] 1i64 } output { 4 }
-- entry: filtered
-- input { [1, -2, 3] [0i64, 1i64] } output { [1, 3] }
-- input { [1, -2, 3] empty([0]i64) } output { empty([0]i32) }

entry sum_of_tail (xs: []i32) = map (\x -> x + i32.sum (tail xs)) xs

entry differences [n] (xs: [n]i32) =
  tabulate n (\i -> let steps = scan (+) 0 (tabulate (n - 1) (\j -> xs[j + 1] - xs[j])) in steps[i64.min i (n - 2)])

entry ends (xs: []i32) = loop total = 0 for _i < length xs do total + head xs + last xs

entry huge_scan (k: i64) (is: []i64) = map (\i -> (scan (+) 0 (replicate (i64.abs k) 3i64))[i - 1]) is

entry long_sum (n: i64) (k: i64) = loop total = 0 for _i < n do total + i64.sum (map (% 7) (iota (i64.max k 0)))

entry chain (xs: []i32) (is: []i64) =
  map (\i -> let ys = scan (+) 0 (tail xs) let zs = scan (+) 0 (map (* 2) (reverse ys)) in zs[i] + 3) is

entry inner_level (xs: []i32) (ys: []i32) = map (\y -> map (\x -> x + y + i32.sum (drop 1 xs)) xs) ys

entry never_entered (limit: i32) (xs: []i32) (k: i64) = loop total = 0 while total < limit do total + i32.sum xs[k:]

entry filtered (xs: []i32) (is: []i64) = map (\i -> (filter (> 0) xs)[i]) is
