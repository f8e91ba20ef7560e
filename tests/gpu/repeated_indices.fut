-- A scatter that writes one place many times leaves one of the values there, whole.
-- ==
-- entry: bytes halves floats wide doubles pairs rows grid
-- input { 8i64 1i64 } output { true }
-- compiled input { 200000i64 3i64 } output { true }
-- compiled input { 200000i64 1000i64 } output { true }

-- Write number `i` goes to place `i % k`.
def contended 't (n: i64) (k: i64) (blank: t) (value: i64 -> t) = spread k blank (tabulate n (% k)) (tabulate n value)

entry bytes n k = all (\x -> u8.popc x == 1) (contended n k 0 (\i -> 1 << u8.i64 (i / k % 8)))
entry halves n k = all (\x -> i16.popc x == 1) (contended n k 0 (\i -> 1 << i16.i64 (i / k % 16)))
entry floats n k = all (\x -> x == 1 || x == 2) (contended n k 0 (\i -> f16.i64 (1 + i / k % 2)))
entry wide n k = all (\x -> x >> 32 == x & 0xffffffff) (contended n k 1 (\i -> i << 32 | i))
entry doubles n k =
  let whole x = x == f64.round x + 1 / 1024 / 1024 / 1024 * f64.round x || x < 0
  in all whole (contended n k 0.5 (\i -> let x = f64.i64 (i % 1000) in x + 1 / 1024 / 1024 / 1024 * x))
entry pairs n k = all (\(a, b) -> a == -b) (contended n k (1, 1) (\i -> (i32.i64 i, -i32.i64 i)))
entry rows n k = all (\row -> row[0] + 19 == row[19]) (contended n k (replicate 20 0) (\i -> tabulate 20 (+ i)))
entry grid n k =
  let places = tabulate n (\i -> (i % k, i / k % 2))
  in all (\x -> x >> 32 == x & 0xffffffff) (flatten (scatter_2d (replicate k [1, 1]) places (tabulate n (\i -> i << 32 | i))))

-- Of the writes that one iteration makes to a place, the last stays.
-- ==
-- entry: in_a_loop twice
-- input { 8i64 1i64 } output { true }
-- compiled input { 200000i64 1000i64 } output { true }

entry in_a_loop n k =
  let write (places: *intrinsics.acc ([k](i64, i64))) i =
    loop places for turn < 4 do intrinsics.acc_write places (i % k) (i, i + 3 - turn)
  in all (uncurry (==)) (intrinsics.scatter_stream (replicate k (0, 1)) write (iota n))

entry twice n k =
  let write (places: *intrinsics.acc ([k](i64, i64))) i =
    intrinsics.acc_write (intrinsics.acc_write places (i % k) (i, -1)) (i % k) (i, i)
  in all (uncurry (==)) (intrinsics.scatter_stream (replicate k (0, 1)) write (iota n))
