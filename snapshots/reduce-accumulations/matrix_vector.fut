def main (a: [4][8]f32) (x: [8]f32) (weights: [4]f32) =
  vjp (\x -> map (\row -> f32.sum (map2 (*) row x)) a) x weights
