-- A long sum of floats does not stick where a term falls below the total's last digit. Each sum here starts
-- with 2^24, which adding 1 does not change.
-- ==
-- entry: in_one_thread beside_count in_product last_prefix
-- compiled input { 2000000i64 } output { 18777215f32 }

-- ==
-- entry: in_one_bin
-- input { 9000000i64 } output { 21582911f32 }

-- ==
-- entry: halves
-- compiled input { 30000i64 } output { 30000f16 [30000f16, 60000f16] 30000f16 }

def term (i: i64) : f32 = if i == 0 then 16777216 else 1

entry in_one_thread n = (map (\k -> #[sequential] f32.sum (tabulate n (\i -> term (i * k)))) (opaque [1, 1]))[0]

entry beside_count n =
  let add (a, k) (b, l) = (a + b, k + l)
  let both k = #[sequential] reduce add (0, 0i64) (tabulate n (\i -> (term (i * k), 1)))
  let (total, count) = (map both (opaque [1, 1]))[0]
  in total + f32.i64 (count - n)

entry in_product n =
  let (xs, ones) = opaque (tabulate n term, replicate n 1f32)
  let product a b = f32.sum (tabulate n (\i -> a * xs[i] * (b * ones[i])))
  in (opaque (map (\a -> map (product a) (opaque (replicate 8 1))) (opaque (replicate 16 1))))[0, 0]

entry last_prefix n = (map (\k -> #[sequential] (last <-< opaque) (scan (+) 0 (tabulate n (\i -> term (i * k))))) (opaque [1, 1]))[0]

-- The bin starts so large that it loses every update that is added to it alone, and bins are too many to copy.
entry in_one_bin n =
  (reduce_by_index (tabulate 300000 term) (+) 0 (tabulate n (\i -> i64.bool (i > 4805694))) (replicate n 1))[0]

entry halves n =
  let ones = opaque (replicate n 1f16)
  in (f16.sum ones, map (\x -> #[sequential] f16.sum (map (* x) ones)) (opaque [1, 2]), (last <-< opaque) (scan (+) 0 ones))
