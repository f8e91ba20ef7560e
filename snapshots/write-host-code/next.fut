def main [n] (xs: [n]f32) = tabulate n (\i -> xs[i64.min (i + 1) (n - 1)])
