-- Of equal operands the first gets the derivative, in both modes. A neutral element or an old bin comes first.
-- ==
-- entry: with_neutral
-- input { [0.0, 0.0] } output { [0.0, 0.0] [0.0, 0.0] }
-- input { [0.0, 1.0, 1.0] } output { [0.0, 1.0, 0.0] [0.0, 1.0, 0.0] }
-- entry: flipped
-- input { [2.0, 2.0, 2.0] } output { [1.0, 0.0, 0.0] [1.0, 0.0, 0.0] }
-- entry: last_wins
-- input { [0.0, 0.0, 0.0] } output { [0.0, 0.0, 1.0] [0.0, 0.0, 1.0] }
-- entry: bins own_bins
-- input { [5.0, 5.0, 5.0, 5.0] } output { [1.0, 10.0, 0.0, 0.0] [1.0, 10.0, 0.0, 0.0] }
-- entry: old_bin
-- input { [5.0, 5.0, 5.0] } output { [1.0, 0.0, 0.0] [1.0, 0.0, 0.0] }
-- input { [5.0, 4.0, 4.0] } output { [0.0, 1.0, 0.0] [0.0, 1.0, 0.0] }
-- entry: rows
-- input { [1.0, 2.0, 1.0, 3.0] } output { [1.0, 0.0, 0.0, 1.0] [1.0, 0.0, 0.0, 1.0] }
-- entry: many
-- input { 5000i64 } output { [1f32, 2f32, 3f32] 1f32 }
-- entry: writers
-- input { 20000i64 } output { true 20000.0 }
-- entry: tiny_product
-- input { [1e-30f32, 1e-20f32] } output { [1e10f32, 1f32] [1e10f32, 1f32] }

def both [n] (f: [n]f64 -> f64) (xs: [n]f64) =
  (tabulate n (\i -> jvp f xs (tabulate n (\j -> f64.bool (i == j)))), vjp f xs 1)

entry with_neutral = both (reduce f64.max 0)
entry flipped = both (reduce (\a b -> f64.min b a) f64.inf)
entry last_wins = both (reduce_comm (\a b -> if a > b then a else b) 0)

def weigh (bins: [2]f64) = bins[0] + 10 * bins[1]

entry bins = both (\xs -> weigh (hist f64.max f64.lowest 2 (map (% 2) (indices xs)) xs))
entry own_bins = both (\xs -> weigh (hist (\a b -> if a >= b then a else b) f64.lowest 2 (map (% 2) (indices xs)) xs))
entry old_bin = both (\xs -> (reduce_by_index [xs[0]] f64.min f64.inf [0, 0] [xs[1], xs[2]])[0])

entry rows =
  both (\xs -> f64.sum (hist (map2 f64.max) [0, 0] 1 [0, 0] [[xs[0], xs[1]], [xs[2], xs[3]]])[0])

entry many (n: i64) =
  let (xs, seeds) = (opaque (replicate n 7f32), tabulate n (\i -> f32.i64 (i + 1)))
  in (jvp (hist f32.max f32.lowest 3 (tabulate n (% 3))) xs seeds, jvp f32.minimum xs seeds)

-- The derivative of a position that is written many times is that of the write that it holds.
entry writers (n: i64) =
  let xs = tabulate n (\i -> f64.i64 (i + 1))
  let f xs = (scatter [0] (replicate n 0) xs)[0]
  let (y, gradient) = vjp2 (\xs -> f xs ** 2) xs 1
  in (f64.sum (map2 (*) gradient xs) == 2 * y, jvp f xs xs)

-- The product underflows, so no rule may divide it by a factor.
entry tiny_product (xs: []f32) =
  ( vjp (\xs -> (hist (*) 1 1 (map (const 0) xs) xs)[0]) xs 1e30
  , vjp (\xs -> (reduce (map2 (*)) [1] (map (\x -> [x]) xs))[0]) xs 1e30
  )
