-- Reverse mode gives the count of an `iota` the adjoints of its elements, and still finds the others.
-- ==
-- input { 3i64 [1, 2, 4] } output { 10i64 [0, 1, 2] }

def weighted (n: i64, xs: []i64) = i64.sum (map (\i -> i * xs[i] + i) (iota n))

def main n xs = vjp weighted (n, xs) 1
