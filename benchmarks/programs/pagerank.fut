-- PageRank over a list of edges, until the ranks settle.
-- ==
-- compiled input { 100000i64 1000000i64 } auto output

def mix (i: i64) = let x = u64.i64 i * 0x9e3779b97f4a7c15 in i64.u64 ((x ^ (x >> 29)) * 0xbf58476d1ce4e5b9 >> 33)

def main (n: i64) (m: i64) =
  let (from, to) = unzip (tabulate m (\e -> (mix e % n, mix (e + m) % (1 + mix (e + 2 * m) % n))))
  let degrees = hist (+) 0 n from (replicate m 1f64)
  let (ranks, _) =
    loop (ranks, change) = (replicate n (1 / f64.i64 n), 1) while change > 1e-9 do
      let shares = map2 (\rank degree -> rank / f64.max 1 degree) ranks degrees
      let next = map (\sum -> 0.15 / f64.i64 n + 0.85 * sum) (hist (+) 0 n to (map (\v -> shares[v]) from))
      in (next, f64.sum (map2 (\a b -> f64.abs (a - b)) ranks next))
  in f64.maximum ranks * f64.i64 n
