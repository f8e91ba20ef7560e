def main (xss: [][]f32) (yss: [][]f32) =
  let smaller a b = if a[0] < b[0] then a else b
  in (map2 smaller xss yss, smaller [1] [2, 3])
