-- A map that reaches recursion runs as a loop on the host, with every kind of output.
-- ==
-- input { [3i64, 0i64, 4i64] } output { [6i64, 1i64, 24i64] 31i64 [6i64, 7i64, 31i64] [7i64, 0i64] }
-- input { empty([0]i64) } output { empty([0]i64) 0i64 empty([0]i64) [0i64, 0i64] }

def factorial (n: i64) : i64 = if n == 0 then 1 else n * factorial (n - 1)

def main (ns: []i64) =
  ( map factorial ns
  , i64.sum (map factorial ns)
  , scan (+) 0 (map factorial ns)
  , hist (+) 0 2 (map (\n -> n / 4 * 9) ns) (map factorial ns)
  )
