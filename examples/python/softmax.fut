-- Softmax regression. softmax.py fits it with SciPy, and cluster.py on a Dask cluster.

def dot [n] (xs: [n]f64) (ys: [n]f64) = f64.sum (map2 (*) xs ys)

def logsumexp [n] (xs: [n]f64) =
  let top = f64.maximum xs
  in top + f64.log (f64.sum (map (\x -> f64.exp (x - top)) xs))

def scores [k] [d] (w: [k][d]f64) (b: [k]f64) (x: [d]f64) = map2 (\row bias -> dot row x + bias) w b

-- | The mean cross-entropy of the samples `X`, whose classes are `y`.
entry loss [n] [k] [d] (model: {w: [k][d]f64, b: [k]f64}) (X: [n][d]f64) (y: [n]i64) : f64 =
  let surprise x label = let z = scores model.w model.b x in logsumexp z - z[label]
  in f64.sum (map2 surprise X y) / f64.i64 n

-- | The likeliest class of each sample.
entry classify [n] [k] [d] (model: {w: [k][d]f64, b: [k]f64}) (X: [n][d]f64) : [n]i64 =
  let best (i, a) (j, b) = if b > a then (j, b) else (i, a)
  in map (\x -> (reduce best (0, -f64.inf) (zip (iota k) (scores model.w model.b x))).0) X
