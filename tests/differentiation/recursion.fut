-- A recursive function's derivative is a recursive function, to any order.
-- ==
-- entry: power_slopes
-- input { 3 2f32 } output { 12f32 12f32 12f32 12f32 }
-- entry: halving
-- input { [1f32, 2, 3, 4] } output { [24f32, 12, 8, 6] }

def power (n: i32) (x: f32) : f32 = if n == 0 then 1 else x * power (n - 1) x

entry power_slopes n x =
  let slope x = vjp (power n) x 1
  in (jvp (power n) x 1, slope x, jvp slope x 1, vjp slope x 1)

def product [n] (xs: [n]f32) : f32 = if n == 1 then xs[0] else product xs[:n / 2] * product xs[n / 2:]

entry halving xs = vjp product xs 1
