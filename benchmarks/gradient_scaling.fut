-- A gradient should cost a constant factor of its function, however large the input.
-- Each entry point has two sizes, the second with ten times the work.
-- ==
-- entry: gather gather_gradient in_place in_place_gradient
-- random input { [200000]f32 }
-- random input { [2000000]f32 }
-- entry: lstm lstm_gradient
-- random input { [4][32][16]f32 [16][32]f32 }
-- random input { [40][32][16]f32 [16][32]f32 }

entry gather [n] (xs: [n]f32) : f32 =
  f32.sum (tabulate n (\i -> f32.sin xs[(i * 7919) % n]))

entry gather_gradient xs = vjp2 gather xs 1

entry in_place [n] (xs: [n]f32) : f32 =
  f32.sum (loop ys = copy xs for i in 1..<n do ys with [i] = f32.sin (ys[i] * ys[i - 1]))

entry in_place_gradient xs = vjp2 in_place xs 1

def sigmoid (x: f32) = 1 / (1 + f32.exp (-x))

-- A layer over a sequence of batches. Each gate has its own multiple of one matrix of weights.
entry lstm [t] [b] [h] [w] (inputs: [t][b][h]f32) (weights: [h][w]f32) : f32 =
  let (forget, keep, propose, show) = (0, 1, 2, 3)
  let gates = map (\scale -> map (map (\x -> (x - 0.5) * scale)) weights) [0.1, 0.2, 0.3, 0.4]
  let (hidden, _) =
    loop (hidden, cell) = (replicate b (replicate h 0), replicate b (replicate h 0)) for input in inputs do
      let seen = map2 (\x y -> x ++ y :> [w]f32) input hidden
      let gate g squash = map (\x -> map (\row -> squash (f32.sum (map2 (*) row x))) gates[g]) seen
      let times = map2 (map2 (*))
      let cell = map2 (map2 (+)) (times (gate forget sigmoid) cell) (times (gate keep sigmoid) (gate propose f32.tanh))
      in (times (gate show sigmoid) (map (map f32.tanh) cell), cell)
  in f32.sum (map f32.sum hidden)

entry lstm_gradient inputs weights = vjp2 (lstm inputs) weights 1
