-- The edit distance from one DNA read to each of many, a row of the table at a time.
-- ==
-- compiled input { 2000i64 150i64 } auto output

def read (length: i64) (seed: i64) = tabulate length (\i -> u8.u32 (u32.i64 (seed * 7919 + i * i) * 2654435761 >> 30))

def distance [m] [n] (a: [m]u8) (b: [n]u8) : i32 =
  let last_row =
    loop above = map i32.i64 (iota (n + 1)) for i < m do
      loop row = replicate (n + 1) (i32.i64 i + 1) for j < n do
        row with [j + 1] = i32.min (above[j] + i32.bool (a[i] != b[j])) (1 + i32.min above[j + 1] row[j])
  in last_row[n]

def main count length = i32.sum (map (distance (read length 0)) (tabulate count (read length)))
