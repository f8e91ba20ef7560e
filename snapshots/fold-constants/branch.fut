def main (x: i32) = if 2 < 3 then (x + 1) + 2 else x / 0
