def main [n] (steps: i32) (xs: [n]f32) = f32.sum (loop xs for _step < steps do map (* 2) xs)
