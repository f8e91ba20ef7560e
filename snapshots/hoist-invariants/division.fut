def main (n: i32) a b = loop x = 0i32 for _i < n do x + a / b
