def main (bins: *[]f64) (is: [2]i64) (xs: [2]f64) = reduce_by_index bins (+) 0 is xs
