def main (xs: [][]f32) = copy (transpose xs)
