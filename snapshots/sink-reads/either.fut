def main (c: bool) (xs: [100]f32) (ys: [200]f32) = if c then f32.sum xs else f32.maximum ys
