-- Irregular work flattened by hand: a sieve, a sparse product, and a breadth-first search.

def segmented_scan [n] 't (op: t -> t -> t) (ne: t) (flags: [n]bool) (xs: [n]t) : [n]t =
  (unzip (scan (\(f, x) (g, y) -> (f || g, if g then y else x `op` y)) (false, ne) (zip flags xs))).1

def segmented_reduce [n] 't (op: t -> t -> t) (ne: t) (flags: [n]bool) (xs: [n]t) =
  let ends = rotate 1 flags
  let numbers = scan (+) 0 (map i64.bool ends)
  let count = if n > 0 then last numbers else 0
  in scatter (replicate count ne) (map2 (\k e -> if e then k - 1 else -1) numbers ends) (segmented_scan op ne flags xs)

def owners [n] (counts: [n]i64) : []i64 =
  let starts = map2 (-) (scan (+) 0 counts) counts
  in scan i64.max 0 (hist i64.max 0 (i64.sum counts) starts (iota n))

def expand 'a 'b (size: a -> i64) (get: a -> i64 -> b) (xs: []a) : []b =
  let is = owners (map size xs)
  let js = segmented_scan (+) 0 (map2 (!=) is (rotate (-1) is)) (map (const 1) is)
  in map2 (\i j -> get xs[i] (j - 1)) is js

-- ==
-- entry: primes
-- input { 10000i64 } output { 1229i64 }
entry primes (n: i64) =
  let (found, _) =
    loop (found, c) = ([2], 3) while c < n + 1 do
      let next = i64.min (c * c) (n + 1)
      let multiples = expand (\p -> next / p) (\p k -> p * (k + 1) - c) found
      let sieve = scatter (replicate (next - c) true) multiples (map (const false) multiples)
      in (found ++ (filter (\i -> sieve[i - c]) (c..<next)), next)
  in length found

-- ==
-- entry: sparse_product
-- input { [0i64, 0, 1, 2, 2] [0i64, 2, 1, 0, 1] [1, 2, 3, 4, 5] [1, 10, 100] } output { [201, 30, 54] }
entry sparse_product [k] (rows: [k]i64) (columns: [k]i64) (values: [k]f64) (v: []f64) =
  segmented_reduce (+) 0 (map2 (!=) rows (rotate (-1) rows)) (map2 (\c x -> x * v[c]) columns values)

-- ==
-- entry: distances
-- input { 500i64 } auto output
entry distances (n: i64) =
  let degree v = 1 + v % 3
  let neighbour v k = (v * 7 + k * 13 + 1) % n
  let (costs, _, _) =
    loop (costs, frontier, step) = (replicate n (-1i32) with [0] = 0, [0], 1) while !null frontier do
      let reached = expand degree neighbour frontier |> filter (\v -> costs[v] < 0)
      let costs = scatter costs reached (map (const step) reached)
      in (costs, filter (\v -> costs[v] == step) (iota n), step + 1)
  in costs
