def main (xs: []f32) = f32.sum xs
