-- A branch's condition removes the checks that it implies, and no others.
-- ==
-- entry: inner
-- input { [1, 2, 4] } output { [0, 5, 0] }
-- entry: one_end wrong_side either unsigned
-- input { [1, 2, 4] } error: out of bounds

entry inner [n] (xs: [n]i32) = tabulate n (\i -> if i == 0 || i == n - 1 then 0 else xs[i - 1] + xs[i + 1])
entry one_end [n] (xs: [n]i32) = tabulate n (\i -> if i == 0 || i == n - 2 then 0 else xs[i - 1] + xs[i + 1])
entry wrong_side [n] (xs: [n]i32) = tabulate n (\i -> if i + 1 <= n && i >= 0 then xs[i + 1] else 0)
entry either [n] (xs: [n]i32) = tabulate n (\i -> if i > 0 || i < n - 1 then xs[i - 1] else 0)
entry unsigned [n] (xs: [n]i32) = tabulate n (\i -> if u64.i64 (i - 1) >= 0 then xs[i - 1] else 0)
