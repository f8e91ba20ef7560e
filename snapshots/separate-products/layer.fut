def main [n] [d] [m] (xs: [n][d]f32) (ws: [m][d]f32) = map (\x -> map (\w -> f32.max 0 (f32.sum (map2 (*) x w))) ws) xs
