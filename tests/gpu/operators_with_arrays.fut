-- An operator may build arrays, and update its copy of one from outside, which stays as it was.
-- ==
-- entry: in_histogram
-- input { [0i64, 1i64, 0i64, 1i64, 0i64] [1, 2, 3, 4, 5] [0, 0, 0] } output { [9, 6] [0, 0, 0] }

-- ==
-- entry: in_pairs
-- input { [0i64, 1i64, 0i64] [1, 2, 3] [0, 0, 0] } output { [4, 2] [2, 1] [0, 0, 0] }

-- ==
-- entry: in_reduction
-- input { [1, 2, 3, 4] [0, 0, 0] } output { 10 [1, 3, 6, 10] [0, 0, 0] }

-- Beside a reduction, whose threads work together and so have no arrays of their own.
-- ==
-- entry: beside_reduction
-- input { 5000i64 [0, 0, 0] } output { [2500, 2500] 5000 [0, 0, 0] }

-- Each array is so large that there is room for only a few threads.
-- ==
-- entry: with_few_threads
-- compiled input { 3000i64 500000i64 } output { [1500, 1500] }

def add (ys: []i32) (a: i32) (b: i32) = i32.sum (copy ys with [0] = a) + b

entry in_histogram (is: []i64) (vs: []i32) (ys: []i32) = (hist (add ys) 0 2 is vs, ys)

entry in_pairs (is: []i64) (vs: []i32) (ys: []i32) =
  let (sums, counts) = unzip (hist (\(a, k) (b, l) -> (add ys a b, k + l)) (0, 0i32) 2 is (map (\v -> (v, 1)) vs))
  in (sums, counts, ys)

entry in_reduction (vs: []i32) (ys: []i32) = (reduce (add ys) 0 vs, scan (add ys) 0 vs, ys)

entry beside_reduction (n: i64) (ys: []i32) =
  let ones = opaque (replicate n 1)
  in (hist (add ys) 0 2 (tabulate n (% 2)) ones, i32.sum ones, ys)

entry with_few_threads (n: i64) (m: i64) =
  let slowly a b = (last <-< opaque) (scan (+) 0 (tabulate m (\i -> if i == 0 then a else if i == 1 then b else 0)))
  in hist (\a b -> if b < 400 then a + b else slowly a b) 0i32 2 (tabulate n (% 2)) (replicate n 1)
