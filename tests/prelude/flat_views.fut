-- ==
-- entry: windows
-- input { [1, 2, 3, 4] 3i64 } output { [[1, 2], [2, 3], [3, 4]] }
-- input { [1, 2, 3, 4] 4i64 } error: out of bounds

-- ==
-- entry: corners
-- input { [0, 0, 0, 0, 0, 0] } output { [1, 0, 2, 3, 0, 4] }

-- ==
-- entry: counted
-- input { [0i64, 1i64, 0i64] } output { [2, 3, 1] }

entry windows (xs: []i32) n = intrinsics.flat_index_2d xs 0 n 1 2 1
entry corners (xs: *[]i32) = intrinsics.flat_update_2d xs 0 3 2 [[1, 2], [3, 4]]

entry counted is =
  let count (bins: *intrinsics.acc ([3]i32)) i = intrinsics.acc_write (intrinsics.acc_write bins i 1) (i + 1) 1
  in intrinsics.hist_stream (replicate 3 0) (+) 0 count is
