def main (n: i32) = (loop (sum, product) = (0, 1) for i < n do (sum + i, product * i)).0
