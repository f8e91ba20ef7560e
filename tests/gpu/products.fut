-- Tiled products, with partial tiles and spaces too thin to tile.
-- ==
-- entry: plain batched shortest two_sharing scaled
-- input { 0i64 3i64 4i64 } auto output
-- input { 20i64 0i64 20i64 } auto output
-- input { 1i64 40i64 50i64 } auto output
-- input { 67i64 19i64 70i64 } auto output
-- input { 190i64 37i64 181i64 } auto output

def grid s n m = opaque (tabulate_2d n m (\i j -> i32.i64 ((i * 31 + j * 17 + s) % 23) - 11))
def product op ne f a b = map (\row -> map (\column -> reduce op ne (map2 f row column)) (transpose b)) a
def times a b = product (+) 0i32 (*) a b

entry plain n k m = times (grid 0 n k) (grid 1 k m)
entry batched n k m = map2 times (tabulate 2 (\s -> grid s n k)) (tabulate 2 (\s -> grid (s + 5) k m))
entry shortest n k m = product i32.min i32.highest (+) (grid 0 n k) (grid 1 k m)

entry two_sharing n k m =
  let a = grid 0 n k
  in map2 (map2 (\x y -> x / (2 * y + 1))) (times a (grid 1 k m)) (times a (grid 2 k m))

entry scaled n k m =
  let a = grid 0 n k
  in map2 (\i row -> map (\x -> i64.i32 x * i) row) (iota n) (times a (grid 1 k m))

-- ==
-- entry: turned all_pairs
-- input { 0i64 40i64 } auto output
-- input { 70i64 45i64 } auto output
-- input { 33000i64 9i64 } auto output

entry turned n m = copy (transpose (grid 0 n m))

entry all_pairs n m =
  let (xs, ys) = (flatten (grid 0 n 1), flatten (grid 1 (3 * m) 1))
  in map (\x -> i32.sum (map (\y -> i32.abs (x - y)) ys)) xs

-- A product whose rows go on to be reduced or scanned in the same map.
-- ==
-- entry: centred prefixes total two_layers
-- input { 0i64 40i64 20i64 } auto output
-- input { 9i64 0i64 20i64 } auto output
-- input { 3i64 5i64 4i64 } auto output
-- input { 190i64 37i64 181i64 } auto output

def layer ws x = map (\w -> i32.sum (map2 (*) x w)) ws
def centre ys = let most = i32.maximum ys in map (\y -> y - most) ys

entry centred n k m = let ws = grid 1 m k in map (layer ws >-> centre) (grid 0 n k)
entry prefixes n k m = let ws = grid 1 m k in map (layer ws >-> scan (+) 0) (grid 0 n k)
entry total n k m = let ws = grid 1 m k in i32.sum (map (layer ws >-> map (** 2) >-> i32.sum) (grid 0 n k))

entry two_layers n k m =
  let (first, second) = (grid 1 m k, grid 2 k m)
  in map (layer first >-> centre >-> layer second >-> centre) (grid 0 n k)
