def main (xs: [4]i32) (i: i64) = #[warn(safety_checks)] xs[0] / 2 + xs[i] + (xs :> [4]i32)[1]
