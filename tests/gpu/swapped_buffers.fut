-- Loops inside a thread whose arrays change places, are dropped, or are given twice.
-- ==
-- entry: recurrence rotation twice views nested while_loop
-- random input { 0i32 [200][21]i32 } auto output
-- random input { 1i32 [200][21]i32 } auto output
-- random input { 5i32 [200][40]i32 } auto output

def mix [n] (a: [n]i32) (b: [n]i32) = map2 (\x y -> 3 * x + y) (rotate 1 a) b

def rows [n] (f: [n]i32 -> [n]i32) (xss: [][n]i32) = #[sequential_inner] map f xss

entry recurrence (k: i32) = rows (\xs -> uncurry mix (loop (a, b) = (xs, reverse xs) for _i < k do (mix a b, a)))

entry rotation (k: i32) =
  rows (\xs ->
          let (a, b, c, d) = loop (a, b, c, d) = (xs, map (+ 1) xs, reverse xs, xs) for _i < k do (b, c, a, mix d a)
          in mix (mix a b) (mix c d))

entry twice (k: i32) =
  rows (\xs ->
          let (a, b, c, d) = loop (a, b, c, d) = (xs, xs, xs, xs) for _i < k do let e = mix a (mix c d) in (e, e, b, b)
          in mix (mix a b) (mix c d))

entry views (k: i32) =
  rows (\xs ->
          uncurry mix (loop (a, b) = (xs, xs) for i < k do
                         let c = scan (+) 0 (mix a b) in (if i % 2 == 0 then reverse c else b, c)))

entry nested (k: i32) = rows (\xs -> loop a = xs for i < k do mix a (loop b = a for _j < i do mix b a))

entry while_loop (k: i32) (xss: [][]i32) =
  #[sequential_inner]
  map (\xs ->
         let part = xs[:i64.i32 (xs[0] & 15) + 1]
         in i32.sum (loop (a, b, i) = (part, part, 0) while i < k + (xs[1] & 3) do (mix a b, a, i + 1)).1)
      xss
