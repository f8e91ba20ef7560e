def product [n] [m] [p] (a: [n][p]f32) (b: [p][m]f32) = map (\row -> map (\column -> f32.sum (map2 (*) row column)) (transpose b)) a

def main (a: [64][8]f32) (b: [8][8]f32) (weights: [64][8]f32) = vjp (`product` b) a weights
