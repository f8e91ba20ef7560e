def main (points: [](i32, i32)) (i: i64) =
  let (x, y) = points[i]
  in (x / y, #[unsafe] points[i + 1], points[1:])
