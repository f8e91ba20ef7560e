-- Arrays whose sizes differ between threads. The larger inputs outgrow the first guess at a thread's stack.
-- ==
-- entry: prefixes growing filtered either counted
-- input { 0i64 } auto output
-- input { 9i64 } auto output
-- input { 1500i64 } auto output

entry prefixes n = tabulate n (\i -> i64.sum (reverse (opaque (scan (+) 0 (iota i)))))

entry growing n =
  tabulate (n % 40) (\i ->
    let (xs, ys) = loop (xs, ys) = ([1i32], [2u8]) for t < i % 9 do (xs ++ map i32.u8 ys ++ xs, ys ++ [u8.i64 t])
    in i32.sum xs + i32.u8 (u8.sum ys))

entry filtered n = tabulate (n % 200) (\i -> i64.sum (filter (\x -> x % 3 == 0) (iota (i + 1))))

entry either n =
  let shared = opaque (iota 20)
  in tabulate n (\i -> i64.sum (opaque (if i % 2 == 0 then shared[:i % 20] else scan (+) 0 (iota (i % 30)))))

-- A kernel that runs again must not count twice.
entry counted n = hist (+) 0 5 (tabulate n (% 5)) (tabulate n (\i -> last (opaque (scan (+) 0 (iota (i + 1))))))

-- ==
-- entry: joined ordered
-- input { empty([0]i64) } auto output
-- input { [5000i64, 0i64, 1i64, 700i64] } auto output

entry joined (ns: []i64) = flatmap' (\n -> map (* n) (iota n)) ns

entry ordered (ns: []i64) =
  unzip (map (\n -> reduce (\(a, b) (c, d) -> (a * c, b * c + d)) (1, 0) (tabulate n (\i -> (2 * i + 1, i)))) ns)
