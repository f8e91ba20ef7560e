-- param: arrc.window_bytes=1024
def main [n] (xs: [n]f32) = f32.sum (tabulate (n - 1) (\i -> #[unsafe] xs[i + 1] * xs[i]))
