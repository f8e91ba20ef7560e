def main (xs: [8]f32) = (f32.sum xs, f32.maximum xs)
