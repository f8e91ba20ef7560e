-- A thread's array gets room only if some thread builds it, however large it would be.
-- ==
-- entry: under_branch in_loop in_empty_map
-- input { 100000000000i64 [1, 2, 3] } output { [1, 2, 3] }

-- ==
-- entry: under_branch
-- compiled input { 100000i64 [1, 200, 3] } output { [1, 20000000, 3] }

-- ==
-- entry: one_of_two
-- compiled input { 100000000000i64 70000i64 [1, 2] } output { [70000, 140000] }

-- ==
-- entry: while_accumulating
-- compiled input { 70000i64 [1, 2, 101, 3] } output { [7070001, 5] }

-- ==
-- entry: in_operator
-- input { 100000000000i64 [5i64, 6i64] [1, 2] } output { [0, 0] }

-- ==
-- entry: after_check
-- input { 100000000000i64 [1, 2, 3] } error: Assertion

def total (k: i64) (x: i32) = (last <-< opaque) (scan (+) 0 (replicate k x))

entry under_branch (k: i64) (xs: []i32) = map (\x -> if x > 100 then total k x else x) xs
entry in_loop (k: i64) (xs: []i32) = map (\x -> loop x for _i < x - 100 do total k x) xs
entry in_empty_map (k: i64) (xs: []i32) =
  map (\x -> x + i32.sum (tabulate (i64.i32 (x / 100)) (\i -> total k (x + i32.i64 i)))) xs
entry one_of_two (k: i64) (l: i64) (xs: []i32) = map (\x -> if x > 100 then total k x else total l x) xs
entry while_accumulating (k: i64) (xs: []i32) = hist (+) 0 2 (map (% 2) (indices xs)) (under_branch k xs)
entry in_operator (k: i64) (is: []i64) (xs: []i32) = hist (\a b -> b + total k a / i32.i64 k) 0 2 is xs
entry after_check (k: i64) (xs: []i32) = map (\x -> #[sequential] total k (assert (x > 100) x)) xs
