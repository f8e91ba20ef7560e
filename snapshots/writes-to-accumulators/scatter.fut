def main [n] (ys: *[]f32) (is: [n]i64) (xs: [n]f32) = scatter ys is xs
