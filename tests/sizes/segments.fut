-- Irregular data as flat arrays, whose sizes are computed on the way.
-- ==
-- entry: expanded
-- input { [2i64, 0i64, 3i64] } output { [0i64, 2i64, 0i64, 3i64, 6i64] }
-- input { empty([0]i64) } output { empty([0]i64) }

-- ==
-- entry: sums
-- input { [true, false, true] [1, 2, 4] } output { [3, 4] }

def segmented_scan [n] 't (op: t -> t -> t) (ne: t) (flags: [n]bool) (xs: [n]t) : [n]t =
  (unzip (scan (\(f, x) (g, y) -> (f || g, if g then y else x `op` y)) (false, ne) (zip flags xs))).1

def segmented_reduce [n] 't (op: t -> t -> t) (ne: t) (flags: [n]bool) (xs: [n]t) =
  let ends = rotate 1 flags
  let places = scan (+) 0 (map i64.bool ends)
  let count = if n > 0 then last places else 0
  let place i end = if end then i - 1 else -1
  in scatter (replicate count ne) (map2 place places ends) (segmented_scan op ne flags xs)

def owners [n] (counts: [n]i64) : []i64 =
  let ends = scan (+) 0 counts
  let starts = map2 (\i end -> if i == 0 then 0 else end) (iota n) (rotate (-1) ends)
  let marks = reduce_by_index (replicate (reduce (+) 0 counts) 0) i64.max 0 starts (iota n)
  in segmented_scan (+) 0 (map (> 0) marks) marks

def expand 'a 'b (size: a -> i64) (get: a -> i64 -> b) (xs: []a) : []b =
  let is = owners (map size xs)
  let js = segmented_scan (+) 0 (map2 (!=) is (rotate (-1) is)) (rep 1) |> map (\x -> x - 1)
  in map2 (\i j -> get xs[i] j) is js

entry expanded = expand id (*)
entry sums = segmented_reduce (+) 0i32
