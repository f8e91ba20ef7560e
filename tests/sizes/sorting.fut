-- Sorts, which pad, split and join arrays under size expressions.
-- ==
-- entry: bitonic radix merged
-- input { [5, -1, 3, 3, 0] } output { [-1, 0, 3, 3, 5] }
-- input { empty([0]i32) } output { empty([0]i32) }

local def log2 (n: i64) : i64 = (loop (r, n) = (0, n) while 1 < n do (r + 1, n / 2)).0

local def padded [n] 't ((<=): t -> t -> bool) (xs: [n]t) : (*[]t, i64) =
  if n == 0 then (copy xs, 0) else
  let d = log2 n
  in if n == 2 ** d then (copy xs, d)
     else let largest = reduce (\x y -> if x <= y then y else x) xs[0] xs
          in (concat xs (replicate (2 ** (d + 1) - n) largest), d + 1)

local def exchange [n] 't ((<=): t -> t -> bool) (xs: *[n]t) (p: i64) (q: i64) : *[n]t =
  let d = 1 << (p - q)
  in tabulate n (\i ->
       let up = (i >> p) & 2 == 0
       let (low, high) = (xs[i & !d], xs[i | d])
       in if (low <= high) == (up == (i & d == 0)) then low else high)

def bitonic_sort [n] 't ((<=): t -> t -> bool) (xs: [n]t) : *[n]t =
  let (xs, d) = padded (<=) xs
  in (loop xs for p < d do loop xs for q < p + 1 do exchange (<=) xs p q)[:n]

def radix_step [n] 't (bit: i32 -> t -> i32) (xs: [n]t) (digit: i32) : [n]t =
  let (zeros, ones) = partition (bit digit >-> (== 0)) xs
  in zeros ++ ones :> [n]t

def by_key [n] 't 'k (sorter: [n](k, i64) -> [n](k, i64)) (key: t -> k) (xs: [n]t) : [n]t =
  zip (map key xs) (iota n) |> sorter |> map (\(_, i) -> xs[i])

def radix_sort_by_key [n] 't 'k (key: t -> k) (bits: i32) (bit: i32 -> k -> i32) (xs: [n]t) : [n]t =
  by_key (\keyed -> loop keyed for i < (if n == 0 then 0 else bits) do radix_step (\i (k, _) -> bit i k) keyed i) key xs

def merge [a] [b] 't ((<=): t -> t -> bool) (xs: [a]t) (ys: [b]t) : *[a + b]t =
  let rank zs test = i64.sum (map (test >-> i64.bool) zs)
  let places = map2 (\i x -> i + rank ys (\y -> !(x <= y))) (iota a) xs ++ map2 (\i y -> i + rank xs (<= y)) (iota b) ys
  in scatter (xs ++ ys) places (xs ++ ys)

def merge_sort [n] 't ((<=): t -> t -> bool) (xs: [n]t) : [n]t =
  if n < 2 then xs else
  let (left, right) = split (xs :> [n / 2 + (n - n / 2)]t)
  in sized n (merge (<=) (merge_sort (<=) left) (merge_sort (<=) right))

entry bitonic = bitonic_sort (i32.<=)
entry radix = radix_sort_by_key (^ i32.lowest) i32.num_bits i32.get_bit
entry merged (xs: []i32) = merge_sort (<=) xs
