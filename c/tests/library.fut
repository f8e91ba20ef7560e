-- What the C programs beside this file call.

type point = {x: f32, y: f32}
type segment = {from: point, to: point, weights: [2]f64}
type option = #none | #some i32
type cell = option
type samples [n] = #counts ([n]i32) | #levels ([n]f32) point | #pair ([2]i8)
type two = (i32, f32)
type table [n] = {keys: [n]u8, values: [n]f64}

module counter : {
  type t
  val start : t
  val step : t -> t
  val read : t -> i64
} = {
  type t = {count: i64}
  def start = {count = 0i64}
  def step (c: t) = {count = c.count + 1}
  def read (c: t) = c.count
}

-- | Adds two numbers.
#[inline]
entry add (x: i32) (y: i32) = x + y

entry widths (a: i8) (b: i16) (c: i64) (d: u8) (e: u16) (f: u32) (g: u64) (h: f16) (k: f64) (b': bool) =
  f64.i8 a + f64.i16 b + f64.i64 c + f64.u8 d + f64.u16 e + f64.u32 f + f64.u64 g + f64.f16 h + k + f64.bool b'

entry share (n: i64) (parts: i64) = (scan (+) 0 (iota n))[n / 2] / parts
entry halve (xs: []f16) = map (/ 2) xs
entry negate (xs: []bool) = map not xs
entry answer = 42u8
entry primes = [2i32, 3, 5, 7]
entry same (xs: []i32) = xs
entry backwards (xs: []i32) = reverse xs
entry flip (matrix: [][]f32) = transpose matrix
entry dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)
entry pick (xs: []i32) (i: i64) = xs[i]
entry total (xs: []i32) = i32.sum xs
entry squares (n: i64) = map (\i -> i32.i64 (i % 1000 * (i % 7))) (iota n)
entry poke (xs: *[]i32) (i: i64) (x: i32) : *[]i32 = xs with [i] = x
entry traced (x: i32) = #[trace(seen)] x + 1
entry tuned (xs: []i32) = map (\x -> i64.i32 x * #[param(factor)] 3) xs

entry middle (s: segment) : point = {x = (s.from.x + s.to.x) / 2, y = (s.from.y + s.to.y) / 2}
entry centre (ps: []point) : point = {x = f32.sum (map (.x) ps), y = f32.sum (map (.y) ps)}
entry spread (n: i64) : []point = map (\i -> {x = f32.i64 i, y = f32.i64 (i * i)}) (iota n)
entry sum_pairs (ps: [](i32, f32)) : two = (i32.sum (map (.0) ps), f32.sum (map (.1) ps))
entry lookup [n] (t: table [n]) (key: u8) = f64.sum (map2 (\k v -> if k == key then v else 0) t.keys t.values)
entry count_tables (ts: [](table [])) = length ts
entry unnamed (x: f32) = {x, y = x}

entry positive (x: i32) : option = if x > 0 then #some x else #none
entry positives (xs: []i32) : []option = map positive xs
entry count_some (grid: [][]cell) = i64.sum (map (\c -> match c case #some _ -> 1 case #none -> 0) (flatten grid))
entry count_samples (all: [](samples [])) = length all

entry size (s: samples []) =
  match s
  case #counts xs -> length xs
  case #levels xs _ -> -length xs
  case #pair _ -> 100

entry start : counter.t = counter.start
entry step (c: counter.t) : counter.t = counter.step c
entry read (c: counter.t) = counter.read c

entry extremes (xs: []i32) : (i32, *[]i32) = (i32.minimum xs, map (* 2) xs)
entry nothing (_: i32) = ()
