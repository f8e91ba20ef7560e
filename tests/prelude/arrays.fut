-- ==
-- entry: scans
-- input { [1, 2, 3] } output { [1, 3, 6] [0, 1, 3] 2 -6 }

-- ==
-- entry: parts
-- input { [3, 1, 4, 1, 5] } output { [3, 4, 5] [1, 1] [1, 1] [4] [3, 5] }
-- input { empty([0]i32) } output { empty([0]i32) empty([0]i32) empty([0]i32) empty([0]i32) empty([0]i32) }

-- ==
-- entry: rotations
-- input { -4i64 [1, 2, 3] } output { [3, 1, 2] }
-- input { 1i64 empty([0]i32) } output { empty([0]i32) }

-- ==
-- entry: writes
-- input { [0i64, 2i64, 9i64] [5, 6, 7] } output { [5, 0, 6] [[5, 1], [1, 1]] }

-- ==
-- entry: pieces
-- input { [2i64, 0i64, 1i64] }
-- output { [2i64, 0i64, 1i64] [true, false, true] [0i64, 2i64, 2i64] [0i64, 1i64, 0i64] [4i64, 0i64, 2i64] }

-- ==
-- entry: leaves
-- input { 3i64 } output { [3i64, 2i64, 1i64, 1i64, 2i64, 1i64, 1i64] }

entry scans (xs: []i32) = (scan (+) 0 xs, exscan (+) 0 xs, foldr (-) 0 xs, foldl (-) 0 xs)

entry parts (xs: []i32) =
  let (large, small) = partition (> 2) xs
  let (ones, even, rest) = partition2 (== 1) (\x -> x % 2 == 0) xs
  in (large, small, ones, even, rest)

entry rotations r (xs: []i32) = rotate r xs

entry writes is (xs: []i32) = (spread 3 0 is xs, scatter_2d (replicate 2 [1, 1]) (zip is is) xs)

entry pieces ks = flatmap (\k -> (iota k, 2 * k)) ks

def walk (depth: i64) : []i64 = if depth == 0 then [] else [depth] ++ (flatmap' walk [depth - 1, depth - 1]).3
entry leaves = walk
