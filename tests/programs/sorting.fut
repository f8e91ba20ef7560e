-- Three parallel sorts, as libraries write them, against each other.
-- ==
-- entry: agree rows
-- random input { [0]i32 } output { true }
-- random input { [1]i32 } output { true }
-- random input { [333]i32 } output { true }

def log2 (n: i64) : i64 = (loop (r, m) = (0, 1) while m < n do (r + 1, 2 * m)).0

local def padded [n] 't ((<=): t -> t -> bool) (xs: [n]t) : (*[]t, i64) =
  if n == 0
  then (copy xs, 0)
  else let d = log2 n
       let largest = reduce (\x y -> if x <= y then y else x) xs[0] xs
       in (xs ++ replicate (2 ** d - n) largest, d)

def bitonic [n] 't ((<=): t -> t -> bool) (xs: [n]t) : *[n]t =
  let (xs, d) = padded (<=) xs
  let sorted =
    loop xs for i < d do
      loop xs for j < i + 1 do
        let pick k x =
          let other = xs[k ^ (1 << (i - j))]
          let wants_least = (k & (2 << i) == 0) == (k & (1 << (i - j)) == 0)
          in if wants_least == (x <= other) then x else other
        in map2 pick (indices xs) xs
  in sorted[:n]

def two_bits [n] 't (bit: i32 -> t -> i32) (xs: [n]t) (digit: i32) : [n]t =
  let bins = map (\x -> 2 * bit (digit + 1) x + bit digit x) xs
  let pairwise op (a, b, c, d) (e, f, g, h) = (a `op` e, b `op` f, c `op` g, d `op` h)
  let flags = bins |> map (\b -> (i64.bool (b == 0), i64.bool (b == 1), i64.bool (b == 2), i64.bool (b == 3)))
  let offsets = scan (pairwise (+)) (0, 0, 0, 0) flags
  let (na, nb, nc, _) = last offsets
  let place bin (a, b, c, d) =
    match bin
    case 0i32 -> a - 1
    case 1 -> na + b - 1
    case 2 -> na + nb + c - 1
    case _ -> na + nb + nc + d - 1
  in scatter (copy xs) (map2 place bins offsets) xs

def radix [n] 't (bits: i32) (bit: i32 -> t -> i32) (xs: [n]t) : [n]t =
  loop xs for i < (if n == 0 then 0 else (bits + 1) / 2) do two_bits bit xs (2 * i)

def signed_bit (i: i32) (x: i32) = i32.get_bit i x ^ i32.bool (i == i32.num_bits - 1)

def rank_in [n] 't (before: t -> bool) (xs: [n]t) (start: i64) (end: i64) =
  (loop (low, high) = (start, end) while low < high do
     let middle = (low + high) / 2
     in if before xs[middle] then (middle + 1, high) else (low, middle)).0 - start

def merging [n] 't ((<=): t -> t -> bool) (xs: [n]t) : [n]t =
  loop xs for level < log2 n do
    let width = 1 << level
    let place i x =
      let start = i / (2 * width) * 2 * width
      let (middle, end) = (i64.min n (start + width), i64.min n (start + 2 * width))
      in if i < middle then i + rank_in (\y -> !(x <= y)) xs middle end else i - width + rank_in (<= x) xs start middle
    in scatter (copy xs) (map2 place (iota n) xs) xs

def ascends [n] (xs: [n]i32) = all (\i -> xs[i] <= xs[i + 1]) (iota (i64.max 0 (n - 1)))

entry agree (xs: []i32) =
  let sorted = radix 32 signed_bit xs
  in ascends sorted && i32.sum sorted == i32.sum xs
     && and (map3 (\a b c -> a == b && b == c) sorted (bitonic (<=) xs) (merging (<=) xs))

entry rows (xs: []i32) =
  let grid = tabulate 3 (\row -> map (* i32.i64 (row + 1)) xs)
  in all ascends (map (radix 32 signed_bit) grid) && all ascends (map (bitonic (<=)) grid)
