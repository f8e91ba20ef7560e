def main (bins: *[]f32) (is: []i64) (xs: []f32) = reduce_by_index bins (+) 0 is xs
