-- Each way that threads combine into shared bins. Some keys are out of bounds.
-- ==
-- entry: counts wide bytes largest doubles best rows segmented
-- input { 0i64 4i64 } auto output
-- input { 50i64 0i64 } auto output
-- input { 300i64 200i64 } auto output
-- input { 20000i64 7i64 } auto output

def noise (i: i64) = (i * 7919 + 13) % 1009
def keys n (k: i64) = tabulate n (\i -> noise i % (k + 2) - 1)

entry counts n k = hist (+) 0i32 k (keys n k) (replicate n 1)
entry wide n k = hist (+) 0 k (keys n k) (tabulate n (\i -> (noise i - 300) << 28))
entry bytes n k = hist (+) 0 k (keys n k) (tabulate n u8.i64)
entry largest n k = hist i32.max i32.lowest k (keys n k) (tabulate n (\i -> i32.i64 (noise (i * i)) - 900))
entry doubles n k = hist (+) 0 k (keys n k) (tabulate n f64.i64)

def better (a: i64, i: i64) (b, j) = if a > b || (a == b && i < j) then (a, i) else (b, j)
entry best n k = unzip (hist better (-1, 0) k (keys n k) (tabulate n (\i -> (noise (i * i), i))))
entry rows n k = hist (map2 (+)) (replicate 3 0) k (keys n k) (tabulate_2d n 3 (\i j -> f32.i64 (i % 5 + j)))
entry segmented n k = tabulate 3 (\s -> hist (+) 0 k (keys n k) (tabulate n (+ s)))
