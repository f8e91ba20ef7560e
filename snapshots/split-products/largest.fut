def main [k] (xs: [64][k]f32) (ws: [1024][k]f32) = map (\x -> f32.maximum (map (\w -> f32.sum (map2 (*) x w)) ws)) xs
