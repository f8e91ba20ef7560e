-- The Mandelbrot set, one thread for each pixel. A matrix of u32 is a picture,
-- and the playground animates an entry point that takes a `time`.
--
--     arrc run examples/mandelbrot.fut 0 400 120 -o mandelbrot.png
--
-- ==
-- entry: inside
-- input { -1 0 } output { true }
-- input { 1 1 } output { false }

def escape (depth: i32) (re: f32) (im: f32) : (i32, f32, f32) =
  loop (steps, x, y) = (0, re, im)
  while steps < depth && x * x + y * y < 256 do
    (steps + 1, x * x - y * y + re, 2 * x * y + im)

def colour (t: f32) : u32 =
  let wave phase = u32.f32 (127.5 - 127 * f32.cos (t + phase))
  in wave 0 << 16 | wave 0.5 << 8 | wave 1

def main (time: f32) (size: i64) (depth: i32) : [size][size]u32 =
  let width = 2.8 * f32.exp (3 * f32.cos (time / 4) - 3)
  let at (i: i64) = width * (f32.i64 i / f32.i64 size - 0.5)
  in tabulate_2d size size (\row column ->
       let (steps, x, y) = escape depth (at column - 0.7453) (at row + 0.1127)
       let smooth = f32.i32 steps + 4 - f32.log2 (f32.log2 (x * x + y * y))
       in if steps == depth then 0 else colour (0.15 * smooth))

entry inside re im = (escape 100 re im).0 == 100
