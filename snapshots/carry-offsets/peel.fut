def main (xs: []i32) = (loop (s, rest) = (0, xs) while length rest > 0 do #[unsafe] (s + rest[0], rest[1:])).0
