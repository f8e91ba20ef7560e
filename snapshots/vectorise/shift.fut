def main n (xs: []f32) = #[sequential] tabulate n (\i -> 2 * xs[i + 1])
