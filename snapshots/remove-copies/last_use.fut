def main (xs: [4]i32) = copy (map (+ 1) xs) with [0] = 0
