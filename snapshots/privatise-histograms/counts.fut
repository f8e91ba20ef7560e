-- tune-for: cpu
def main [n] (keys: [n]i64) = hist (+) 0i32 10 keys (replicate n 1)
