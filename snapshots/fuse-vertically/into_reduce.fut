def main (xs: [8]f32) ys = f32.sum (map f32.exp (map2 (*) xs ys))
