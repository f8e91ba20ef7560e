def main [n] (a: [n][3]i32) = #[sequential] map (+ 1) a[:, 2]
