-- From floats to floats, a derivative agrees with finite differences, whatever integers lie between.
-- ==
-- entry: interpolation recursive_interpolation
-- input { [0.0, 10.0, 30.0] 1.5 } output { 20.0 20.0 }
-- entry: beside_integers
-- input { [0.0, 10.0, 30.0] 0.75 } output { 40.0 40.0 }
-- entry: stored_cells
-- input { [0.5, 2.25] } output { [1.0, 1.0] }
-- entry: curvature
-- input { 1.5 } output { 2.0 2.0 }
-- entry: round_trip
-- input { 3.0 } output { 6.0 6.0 }
-- input { -1e100 } output { -2e100 -2e100 }
-- entry: bit_tricks
-- input { -3f32 } output { [1f32, -1f32, -1f32, 2f32, 1f32, 0f32] [1f32, -1f32, -1f32, 2f32, 1f32, 0f32] }
-- entry: zero_bits
-- input { -0f32 } output { 100f32 true }
-- entry: inverse_root
-- input { 4.5f32 } output { -0.03125f32 -0.03125f32 }
-- entry: stored_bits
-- input { [1f32, -2f32, 3f32] } output { [3f32, 0f32, 7f32] }
-- entry: bits_twice
-- input { 3.0 } output { 2.0 2.0 }
-- entry: integer_ends
-- input { 2.5 7 } output { 1 3.0 -1 -1 }
-- entry: truths
-- input { true } output { true true true }

def slopes (f: f64 -> f64) x = (jvp f x 1, vjp f x 1)

def at (t: []f64) (x: f64) = let i = i64.f64 x let w = x - f64.i64 i in t[i] * (1 - w) + t[i + 1] * w

entry interpolation t = slopes (at t)

def later (t: []f64) (steps: i32) (x: f64) : f64 = if steps == 0 then at t x else later t (steps - 1) x

entry recursive_interpolation t = slopes (later t 2)

entry beside_integers (t: []f64) (x: f64) =
  let f (x, scale: i32) = let y = x * f64.i32 scale in (at t y, i64.f64 y)
  in ((jvp f (x, 2) (1, 0)).0, (vjp f (x, 2) (1, 0)).0)

entry stored_cells (xs: []f64) = vjp (\xs -> f64.sum xs - f64.i32 (last (scan (+) 0 (map i32.f64 xs)))) xs 1
entry curvature = slopes (\x -> vjp (\x -> (x - f64.i64 (i64.f64 x)) ** 2) x 1)

def through_bits (x: f64) = f64.from_bits (f64.to_bits x)

entry round_trip = slopes (\x -> x * through_bits x)

entry bit_tricks (x: f32) =
  let tricks x =
    let b = f32.to_bits x
    in map f32.from_bits [b, b & 0x7fffffff, b ^ 0x80000000, b + (1 << 23), (b >> 16 << 16) | (b & 0xffff), b & 0xff800000]
  in (jvp tricks x 1, tabulate 6 (\i -> vjp (\x -> (tricks x)[i]) x 1))

entry zero_bits (x: f32) =
  let (y, slope) = jvp2 (f32.to_bits >-> f32.from_bits) x 100 in (slope, f32.to_bits y == f32.to_bits x)

entry inverse_root (x: f32) =
  let f x = f32.from_bits (0x5f3759df - (f32.to_bits x >> 1)) in (jvp f x 1, vjp f x 1)

entry stored_bits (xs: []f32) =
  let f xs =
    let bits = loop bits = map f32.to_bits xs for _i < 3 do reverse bits
    in map f32.from_bits (scatter (copy bits) [1] [bits[0]])
  in vjp f xs ([2, 5, 3] :> []f32)

entry bits_twice = slopes (\x -> jvp (\x -> x * through_bits x) x 1)

-- An integer that is itself an input or a result keeps Futhark's convention.
entry integer_ends (x: f64) (k: i32) = (jvp i32.f64 x 1, jvp (\k -> 3 * f64.i32 k) k 1, jvp (\k -> !k) k 1, vjp (\k -> !k) k 1)

entry truths (b: bool) = (jvp (\b -> !b) b true, vjp (\b -> !b) b true, vjp (\b -> [b, b]) b [false, true])
