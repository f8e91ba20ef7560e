def main (xs: []i32) = scan (+) 0 (map (\x -> #[trace(term)] x * x) xs)
