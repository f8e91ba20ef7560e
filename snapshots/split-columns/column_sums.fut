def main (rows: [][]f32) = map f32.sum (transpose rows)
