def main [n] (xs: *[n]i64) = loop xs for i < n do xs with [i] = i
