def main (k: i64) (xs: []i32) = map (\x -> if x > 0 then last (scan (+) 0 (replicate k x)) else x) xs
