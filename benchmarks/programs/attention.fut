-- One block of a transformer, with causal attention.
-- ==
-- compiled input { 256i64 4i64 32i64 } auto output

def dot [n] (a: [n]f32) (b: [n]f32) = f32.sum (map2 (*) a b)
def linear ws x = map (dot x) ws
def softmax xs = let top = f32.maximum xs let es = map (\x -> f32.exp (x - top)) xs in map (/ f32.sum es) es
def gelu (x: f32) = 0.5 * x * (1 + f32.tanh (0.79788456 * (x + 0.044715 * x ** 3)))

def norm [d] (x: [d]f32) =
  let centred = map (\v -> v - f32.sum x / f32.i64 d) x
  in map (/ f32.sqrt (dot centred centred / f32.i64 d + 1e-5)) centred

def weights seed n m = tabulate_2d n m (\i j -> f32.sin (f32.i64 (seed + i * 31 + j * 17)) / f32.sqrt (f32.i64 m))

def head [t] [d] (size: i64) (xs: [t][d]f32) (h: i64) : [t][size]f32 =
  let project seed = map (linear (weights (3 * h + seed) size d)) xs
  let (qs, ks, vs) = (project 0, project 1, project 2)
  let scores i q = map2 (\j k -> if j <= i then dot q k / f32.sqrt (f32.i64 size) else -f32.inf) (iota t) ks
  in map2 (\i q -> linear (transpose vs) (softmax (scores i q))) (iota t) qs

def main t heads size =
  let xs = weights 1 t (heads * size)
  let xs = map2 (map2 (+)) xs (map flatten (transpose (tabulate heads (head size (map norm xs)))))
  let (up, down) = (weights 5 (4 * heads * size) (heads * size), weights 6 (heads * size) (4 * heads * size))
  in f32.sum (map (\x -> let y = map2 (+) x (linear down (map gelu (linear up (norm x)))) in dot y y) xs)
