-- Floats are added as the program groups them.
-- ==
-- entry: kept_from_zero
-- input { [-1f32, 2f32] 1e-30f32 } output { [1f32, 1f32] [1f32, 1f32] }

-- ==
-- entry: rounded
-- input { [-1.25f64, 2.75f64] } output { [-1f64, 3f64] [-1f32, 3f32] }

entry kept_from_zero (xs: []f32) tiny =
  (map (\x -> (x - f32.floor x + 1e-30) * 1e30) xs, map (\x -> (x + f32.floor (-x) + tiny) / tiny) xs)

entry rounded (xs: []f64) =
  (map (\x -> x + 6755399441055744 + -6755399441055744) xs, map (\x -> f32.f64 x + 12582912 + -12582912) xs)
