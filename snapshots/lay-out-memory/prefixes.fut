def main (k: i64) (xs: []i32) = map (\x -> if x > 0 then #[unsafe] (scan (+) 0 (replicate k x))[x] else x) xs
