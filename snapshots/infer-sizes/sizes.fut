def twice xs = xs ++ xs

def main (xs: []f32) =
  let positive = filter (> 0) (twice xs)
  in loop ys = positive for _ < 3 do twice ys
