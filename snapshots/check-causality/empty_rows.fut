def main (xs: []i32) =
  let none = []
  in none ++ [filter (> 0) xs]
