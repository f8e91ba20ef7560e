def main (xs: []f32) = map (\x -> 2 * x + 1) xs
