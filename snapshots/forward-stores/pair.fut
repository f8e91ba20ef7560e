def main (x: f32) (y: f32) = let v = opaque [x, y] in v[0] * v[1]
