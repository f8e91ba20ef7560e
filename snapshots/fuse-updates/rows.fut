def main [n][m] (w: [n][m]f32) =
  vjp (\w -> loop s = 0 for i < n do s + f32.sum (map f32.sin w[i])) w 1
