def main (a: [][]f32) = tabulate 100 (\i -> f32.sum (flatten (tabulate_2d 4 3 (\y x -> #[unsafe] a[i + y, x]))))
