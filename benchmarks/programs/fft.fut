-- The power spectra of a batch of signals, by Stockham's FFT.
-- ==
-- compiled input { 64i64 13i64 } auto output

type complex = (f32, f32)

def times ((a, b): complex) ((c, d): complex) : complex = (a * c - b * d, a * d + b * c)

def pass [n] (span: i64) (xs: [n]complex) : [n]complex =
  tabulate n (\i ->
    let (block, k) = (i / (2 * span), i % span)
    let angle = -f32.pi * f32.i64 k / f32.i64 span
    let (a, b) = xs[block * span + k]
    let (c, d) = times (f32.cos angle, f32.sin angle) xs[block * span + k + n / 2]
    in if i % (2 * span) < span then (a + c, b + d) else (a - c, b - d))

def fft bits xs = loop xs for bit < bits do pass (1 << bit) xs

def main batch (bits: i64) =
  let signal s = tabulate (1 << bits) (\t -> (f32.sin (f32.i64 (s * t % 1000) / 50), 0))
  in map (\s -> f32.maximum (map (\(re, im) -> re * re + im * im) (fft bits (signal s)))) (iota batch)
