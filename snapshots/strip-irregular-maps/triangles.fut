def main (lengths: []i64) = map (\n -> i64.sum (iota n)) lengths
