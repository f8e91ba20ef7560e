def main (n: i32) (xs: [100]f32) = loop total = 0 for i < n do total + f32.sum (map (** f32.i32 i) xs)
