-- Backpropagation through time: how a gated recurrent cell's last state depends on each of its inputs.
-- The sensitivities fade towards the past, as the gate forgets.
--
--     arrc run examples/recurrent_cell.fut '[1, 0, -1, 0.5, 0.25]'
--     arrc gradcheck examples/recurrent_cell.fut -e last_state '[1, 0, -1, 0.5, 0.25]'
--
-- ==
-- entry: modes_agree
-- input { [1f32, 0, -1, 0.5, 0.25] } output { true }

def sigmoid (x: f32) = 1 / (1 + f32.exp (-x))

def apply [n] (weights: [n][n]f32) (state: [n]f32) = map (\row -> f32.sum (map2 (*) row state)) weights

def cell [n] (gating: [n][n]f32) (mixing: [n][n]f32) (state: [n]f32) (input: f32) : [n]f32 =
  let gates = map (\g -> sigmoid (g + input)) (apply gating state)
  let proposal = map (\m -> f32.tanh (m + input)) (apply mixing state)
  in map3 (\gate old new -> (1 - gate) * old + gate * new) gates state proposal

def weights (phase: f32) = tabulate_2d 8 8 (\i j -> f32.sin (phase * f32.i64 (1 + i * 8 + j)) / 4)

entry last_state (inputs: []f32) : f32 =
  f32.sum (foldl (cell (weights 0.7) (weights 1.9)) (replicate 8 0) inputs)

entry main [t] (inputs: [t]f32) : [t]f32 = vjp last_state inputs 1

entry modes_agree [t] (inputs: [t]f32) =
  let forward = jmp last_state inputs (tabulate_2d t t (\i j -> f32.bool (i == j)))
  in and (map2 (\a b -> f32.abs (a - b) < 1e-4) forward (main inputs))
