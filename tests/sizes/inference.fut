-- Sizes that inference must find with little help.
-- ==
-- entry: unannotated_growth
-- input { [1, 2] } output { [1, 2, 1, 2, 1, 2, 1, 2] }

-- ==
-- entry: local_at_two_sizes
-- input { [1] [2, 3] } output { [1] [2, 3] }

-- ==
-- entry: other_branch
-- input { true [1, 2] } output { [0, 0] }

-- ==
-- entry: swapped
-- input { [1, 2] [3, 4] } output { [4, 6] }

-- ==
-- entry: constructors
-- input { true 2i64 } output { 2i64 }
-- input { false 2i64 } output { 3i64 }

-- ==
-- entry: recursive_rows
-- input { 3i64 } output { [1i64, 2i64, 3i64] }

-- ==
-- entry: shared_constant
-- input { 1 } output { [5, 7] }

-- ==
-- entry: asserted
-- input { 2i64 } output { [0i64, 1i64] }
-- input { 1i64 } error: Assertion is false: n > 1

def doubled xs = loop xs for _ < 2 do xs ++ xs
entry unannotated_growth (xs: []i32) = doubled xs

entry local_at_two_sizes (xs: []i32) (ys: []i32) = let same x = x in (same xs, same ys)

entry other_branch c (xs: []i32) = if c then rep 0 else xs

entry swapped [n] (xs: [n]i32) (ys: [n]i32) =
  let (xs, ys) = loop (xs, ys) for _ < 3 do (ys, xs)
  in map2 (+) xs ys

type~ row = #row ([]i64)

def either c n : row = if c then #row (iota n) else #row (iota (n + 1))
entry constructors c n = match either c n case #row xs -> length xs

def upto (n: i64) : []i64 = if n == 0 then [] else upto (n - 1) ++ [n]
entry recursive_rows = upto

def large = filter (> 1) [1, 2, 3i32]
entry shared_constant x = map2 (\a b -> a + b + x) large large

entry asserted n : [n]i64 = iota (assert (n > 1) n)

-- ==
-- entry: row_by_row
-- input { [[1, 5], [4, 0]] [[2, 2], [3, 3]] } output { [[2, 2], [4, 0]] }

entry row_by_row (xss: [][]i32) yss = map2 (\xs ys -> if xs[0] > ys[0] then xs else ys) xss yss

-- ==
-- entry: kept_through_branches
-- input { [1, 2] } output { [1, 2] }

def cleared [n] (xs: [n]i32) = loop ys = xs for i < 2 do if i == 0 then ys else replicate n 0
entry kept_through_branches (xs: []i32) = map2 (+) xs (cleared xs)
