def main (x: f32) = jvp (\x -> x * f32.sin x) x 1
