def main (n: i64) = iota n
