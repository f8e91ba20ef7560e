def main (xs: []i32) = map2 (-) (scan (+) 0 xs) xs
