def main (xs: [8]f32) (is: [4]i64) = vjp (\xs -> map (\i -> #[unsafe] xs[i]) is) xs [1, 2, 3, 4]
