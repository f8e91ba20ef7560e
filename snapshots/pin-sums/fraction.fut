def main = map (\(x: f32) -> (x - f32.floor x + 1e-30, x * x + 1 + 1e-30))
