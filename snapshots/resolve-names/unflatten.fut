def main (n: i64) (xs: []f32) = unflatten n 2 xs
