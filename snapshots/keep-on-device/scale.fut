def main (weights: []f32) (xs: []f32) = let scale = 2 * #[unsafe] weights[0] in map (* scale) xs
