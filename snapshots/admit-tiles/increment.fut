def main (xs: []i32) = map (+ 1) xs
