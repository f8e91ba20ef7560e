-- Floats that a loop on the host updates from kernels' results, and a few updates of many bins.
-- ==
-- entry: summed two_totals fed_back decided few_updates
-- input { 0i64 5i64 } auto output
-- input { 40i64 0i64 } auto output
-- input { 200i64 7i64 } auto output

def grid n = opaque (tabulate_2d n n (\i j -> f64.i64 ((i * 7 + j) % 5)))
def total xss = f64.sum (map f64.sum xss)
def step i xss = map (map (\x -> (x + f64.i64 i) % 3)) xss

entry summed n steps = loop (xss, sum) = (grid n, 0) for i < steps do (step i xss, sum / 2 + total xss)

entry two_totals n steps =
  (loop (xss, totals) = (grid n, (1, 0)) for i < steps do
     (step i xss, (totals.0 + total xss, f64.max totals.1 (total (step 1 xss))))).1

entry fed_back n (steps: i64) = loop (xss, last) = (grid n, 1) for _i < steps do (map (map (+ last % 3)) xss, total xss)

entry decided n steps =
  let xss = grid n in loop sum = 0 for i < steps do sum + if i % 2 == 0 then total (step i xss) else total xss

entry few_updates (n: i64) steps =
  let keys = opaque (iota 3)
  let bins = loop bins = replicate (n * 100) 1f64 for i < steps do
               reduce_by_index (map (* 2) bins) (+) 0 (map (\key -> key / 2 * i * 4000 - 1) keys) [1, 2, 3]
  in f64.sum (map2 (*) bins (map f64.i64 (indices bins)))
