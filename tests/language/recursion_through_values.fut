-- A recursive function may be passed, partly applied or named, and what its function arguments capture goes along.
-- ==
-- entry: mapped piped named
-- input { 4i64 } output { 8i64 }
-- entry: nested
-- input { [10i64, 20] 2i64 } output { 32i64 }

def branches (leaf: i64 -> i64) (n: i64) : i64 = if n == 0 then leaf 0 else i64.sum (map (branches leaf) (iota n))

def count (sum: i64) (n: i64) : i64 = if n == 0 then sum else n - 1 |> count (sum + 2)

def again (sum: i64) (n: i64) : i64 = let self = again in if n == 0 then sum else self (sum + 2) (n - 1)

def total (term: i64 -> i64) (n: i64) : i64 = if n == 0 then 0 else term (n - 1) + total term (n - 1)

-- The inner recursion calls the outer one, so it too needs what the outer one captured.
def depths (leaf: i64 -> i64) (n: i64) : i64 = leaf n + total (depths leaf) n

entry mapped n = branches (+ 1) n
entry piped n = count 0 n
entry named n = again 0 n
entry nested (xs: []i64) n = depths (\i -> if i == 2 then length xs else xs[i] - 10 * i) n
