def main [n] (xs: [n]i32) = loop sum = 0 for i < n do sum + xs[n - 1 - i]
