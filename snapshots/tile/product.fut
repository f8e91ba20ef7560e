def main [n] [k] [m] (a: [n][k]f32) (b: [m][k]f32) = map (\x -> map (\y -> #[sequential] f32.sum (map2 (*) x y)) b) a
