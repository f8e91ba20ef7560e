-- Many launches in one submission, each with parameters of its own, and the host's code between them.

entry steps (n: i64) (count: i32) : []i32 =
  let xs = loop xs = map i32.i64 (iota n) for k < count do map (\x -> (x + k) % 100) (scan (+) 0 xs)
  in hist (+) 0 3 (map (\x -> i64.i32 x % 3) xs) xs
