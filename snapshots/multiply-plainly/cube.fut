def main (x: f64) (y: f64) (seed: f64) = vjp (\x -> x * y * y) x seed
