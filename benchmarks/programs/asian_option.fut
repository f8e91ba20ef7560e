-- The price of an Asian option by Monte Carlo, and its sensitivity to the volatility.
-- ==
-- compiled input { 40000i64 100i64 } auto output

def next (state: u64) : (u64, f32) =
  let state = state * 6364136223846793005 + 1442695040888963407
  in (state, (f32.u32 (u32.u64 (state >> 41)) + 0.5) / 8388608)

def normal state =
  let (state, u) = next state
  let (state, v) = next state
  in (state, f32.sqrt (-2 * f32.log u) * f32.cos (2 * f32.pi * v))

def payoff (steps: i64) (volatility: f32) (path: i64) =
  let dt = 1 / f32.i64 steps
  let (_, _, total) =
    loop (state, spot, total) = (u64.i64 path * 0x9e3779b97f4a7c15, 100, 0) for _t < steps do
      let (state, z) = normal state
      let spot = spot * f32.exp ((0.05 - volatility ** 2 / 2) * dt + volatility * f32.sqrt dt * z)
      in (state, spot, total + spot)
  in f32.max 0 (total * dt - 100)

def main paths steps = vjp2 (\volatility -> f32.sum (tabulate paths (payoff steps volatility)) / f32.i64 paths) 0.2 1
