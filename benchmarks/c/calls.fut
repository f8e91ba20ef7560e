-- Entry points that do next to nothing, so that `calls.c` times what a call costs.

entry add (x: f32) (y: f32) = x + y
entry dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)
entry scale (k: f32) (xs: []f32) = map (* k) xs
