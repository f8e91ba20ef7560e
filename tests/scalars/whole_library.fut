-- Kernels that between them use every scalar helper, so that Chromium, which is stricter
-- than naga, sees them all. Their values are tested one operator at a time, in Rust.
-- ==
-- entry: singles
-- input { [0.25, 0.75] [1.5, 2] } auto output
-- entry: signed_words signed_pairs unsigned_pairs bytes
-- input { [7, 100] [3, 5] } auto output

def conversions (to_f16: f16) (to_f32: f32) (to_f64: f64) (to_i8: i8) (to_i64: i64) (to_u64: u64) =
  (to_f16, to_f32, to_f64, to_i8, to_i64, to_u64)

module floats (F: float) = {
  def all (x: F.t) (y: F.t) =
    F.(( [sqrt x, rsqrt x, cbrt x, exp x, log x, log2 x, log10 x, log1p x, gamma x, lgamma x, erf x, erfc x]
       , [sin x, cos x, tan x, sinpi x, cospi x, tanpi x, asin x, acos x, atan x, atan2 x y]
       , [sinh x, cosh x, tanh x, asinh x, acosh y, atanh x, ceil x, floor x, trunc x, round x]
       , [x ** y, x % y, x / y, hypot x y, nextafter x y, copysign x y, fma x y x, ldexp x 3i32, min x y, max x y, sgn x]
       , [isnan x, isinf x, x == y, x <= y, x != y]
       , to_i64 x
       , to_f64 x
       ))
}

module integers (I: integral) = {
  def all (x: I.t) (y: I.t) =
    I.(( [x / y, x % y, x // y, x %% y, x ** y, x << y, x >> y, x >>> y, mul_hi x y, min x y, max x y, abs x, sgn x, neg x]
       , [popc x, clz x, ctz x]
       ))
}

module on_halves = floats f16
module on_singles = floats f32
module on_doubles = floats f64
module on_bytes = integers i8
module on_signed_words = integers i32
module on_signed_pairs = integers i64
module on_unsigned_pairs = integers u64

entry halves = map2 on_halves.all
entry singles = map2 on_singles.all
entry doubles = map2 on_doubles.all
entry bytes = map2 on_bytes.all
entry signed_words = map2 on_signed_words.all
entry signed_pairs = map2 on_signed_pairs.all
entry unsigned_pairs = map2 on_unsigned_pairs.all

entry from_singles = map (\x -> conversions (f16.f32 x) x (f64.f32 x) (i8.f32 x) (i64.f32 x) (u64.f32 x))
entry from_doubles = map (\x -> conversions (f16.f64 x) (f32.f64 x) x (i8.f64 x) (i64.f64 x) (u64.f64 x))
entry from_pairs = map (\x -> conversions (f16.i64 x) (f32.i64 x) (f64.i64 x) (i8.i64 x) x (u64.i64 x))
entry slopes = map (\x -> jvp f64.lgamma x 1)
