-- What never runs, and what the result never reads, neither fails nor adds to a derivative.

def both [n] (f: [n]f64 -> f64) (x: [n]f64) =
  (tabulate n (\i -> jvp f x (tabulate n (\j -> f64.bool (i == j)))), vjp f x 1)

-- ==
-- entry: empty_map idle_while untaken_arm idle_inner_loop overwritten unscattered sliced_off smaller_bin early_prefix
-- input { 0i64 [0.0, 4.0] } output { [0.0, 0.25] [0.0, 0.25] }

entry empty_map (k: i64) x = both (\x -> f64.sqrt x[1] + f64.sum (tabulate k (\i -> f64.log x[0] * x[i + 5]))) x

entry idle_while (k: i64) x =
  both (\x -> (loop (s, i) = (f64.sqrt x[1], 0) while i < k do (s / x[0] + f64.sum x[3:7], i + 1)).0) x

entry untaken_arm (k: i64) x =
  both (\x -> loop s = 0 for i < 3 do if i < k then s + f64.sqrt x[0] / x[0] else f64.sqrt x[1]) x

entry idle_inner_loop (k: i64) x =
  both (\x -> f64.sum (tabulate 2 (\i -> loop s = f64.i64 i * f64.sqrt x[1] for _j < k do s * f64.log x[0] * x[9 / k]))) x

entry overwritten (k: i64) x = both (\x -> f64.sum (map f64.sqrt x with [k] = 1)) x
entry unscattered (k: i64) x = both (\x -> f64.sum (scatter (replicate 1 0) [k - 1, k] (map f64.sqrt x :> [2]f64))) x
entry sliced_off (k: i64) x = both (\x -> f64.sum (drop (k + 1) (map f64.sqrt x))) x
entry smaller_bin (k: i64) x = both (\x -> (hist f64.max f64.lowest 1 (map (const k) x) (map f64.sqrt x))[0]) x
entry early_prefix (k: i64) x = both (\x -> (scan (+) 0 (map f64.sqrt (reverse x)))[k]) x

-- Each call of the rule has the weight 1, which it leaves as it is.
def clip (x: f64) = with_vjp id (\_ weight -> f64.min 1 weight) x

-- ==
-- entry: rule_in_loop rule_in_nest rule_in_branches rule_thrice
-- input { 3i64 2.0 } output { 3.0 }
entry rule_in_loop (k: i64) x = vjp (\x -> loop s = 0 for _i < k do s + clip x) x 1
entry rule_in_nest (k: i64) x = vjp (\x -> f64.sum (tabulate k (\i -> f64.sum (tabulate i (\_ -> clip x))))) x 1
entry rule_in_branches (k: i64) x = vjp (\x -> (if k > 0 then clip x else 0) + (if k > 0 then clip x + clip x else 1)) x 1
entry rule_thrice (_: i64) x = vjp (\x -> clip x + clip x + clip x) x 1

-- ==
-- entry: fails_in_loop fails_in_nest fails_in_tail fails_in_assertion fails_in_slices
-- input { 1i64 [1.0, 2.0] } error: .
entry fails_in_loop [n] (k: i64) (x: [n]f64) = vjp (\x -> loop s = 0 for i < n do s + x[i + k]) x 1
entry fails_in_nest [n] (k: i64) (x: [n]f64) = vjp (\x -> f64.sum (tabulate n (\i -> f64.sum (tabulate n (\j -> x[i + k] + x[j]))))) x 1
entry fails_in_tail [n] (k: i64) (x: [n]f64) = vjp (\x -> (map (\a -> f64.sum (map (* a) x)) x)[k + 1]) x 1
entry fails_in_assertion (_: i64) (x: []f64) = vjp (\x -> f64.sum (map (\a -> f64.sum (map (\b -> assert (a + b < 4) b) x)) x)) x 1
entry fails_in_slices (k: i64) (x: []f64) = vjp (\x -> (loop (s, r) = (0, x) for _i < k + 2 do (s + r[0], r[1:])).0) x 1
