def main (xss: [4][8]f32) = map (map f32.sin) (transpose (map (map f32.exp) xss))
