def main (x: i32) y = (x * y) + (y * x)
