def main (xs: *[]i32) i =
  let xs[i] = -xs[0] + 2 * i ** 2
  in xs |> map (& 1) |> i32.sum
