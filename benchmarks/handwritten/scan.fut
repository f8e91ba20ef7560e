def main (xs: []f32) = scan (+) 0 xs
