-- tune-for: cpu
def main (n: i32) (xs: []f32) = map (\x -> loop x for _i < n do x * x) xs
