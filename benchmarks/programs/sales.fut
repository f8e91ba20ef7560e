-- Sorts sales by customer with a bitonic network, and finds the best customer with a segmented scan.
-- ==
-- compiled input { 18i64 } auto output

def bitonic [n] (bits: i64) (xs: [n](i32, f32)) =
  loop xs for stage < bits do
    loop xs for back < stage + 1 do
      tabulate n (\i ->
        let j = i ^ (1 << (stage - back))
        let wants_less = (i < j) == ((i >> (stage + 1)) & 1 == 0)
        in if (if wants_less then xs[j].0 < xs[i].0 else xs[i].0 < xs[j].0) then xs[j] else xs[i])

def main (bits: i64) =
  let (keys, amounts) = unzip (bitonic bits (tabulate (1 << bits) (\i -> (i32.u32 (u32.i64 i * 2654435761 >> 20), f32.i64 (i % 97)))))
  let starts = map2 (!=) keys (rotate (-1) keys)
  let (_, sums) = unzip (scan (\(f, x) (g, y) -> (f || g, if g then y else x + y)) (false, 0) (zip starts amounts))
  in f32.maximum sums
