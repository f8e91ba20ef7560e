def main (v: [3]f64) = f64.sum (map (\x -> x * x) v)
