-- Between them, these entry points have every instruction and operator of plan format 1 in their host code.

entry integers (a: i32) (b: i32) =
  [ a + b, a - b, a * b, a / b, a % b, a // b, a %% b, a ** i32.abs b, i32.min a b, i32.max a b, -a, i32.sgn a
  , a & b, a | b, a ^ b, !a, a << 3, a >> 1, a i32.>>> 1, i32.mul_hi a b, i32.popc a, i32.clz a, i32.ctz a
  , i32.bool (a == b), i32.bool (a != b), i32.bool (a < b), i32.bool (a <= b) ]

entry floats (x: f64) (y: f64) =
  f64.([ sqrt x, rsqrt x, cbrt x, exp x, log x, log2 x, log10 x, log1p x, sin x, cos x, tan x, sinpi x, cospi x
       , tanpi x, asin x, acos x, atan x, sinh x, cosh x, tanh x, asinh x, acosh y, atanh x, gamma x, lgamma x
       , jvp lgamma x 1, erf x, erfc x, ceil y, floor y, trunc y, round y, atan2 x y, hypot x y, nextafter x y
       , copysign x (neg y), ldexp x 3, fma x y x, bool (isnan x), bool (isinf y), jvp (max y) x 1
       , from_bits (to_bits y) ])

entry widths (x: f32) = (f32.to_bits x, u8.f32 x, i8.f32 x, u16.f32 x, i16.f32 x, u32.f32 x, u64.f32 x, f16.f32 x, bool.f32 x)

def table : []i32 = map (\i -> i32.i64 (i * i)) (iota 20)

entry views [n] [m] (a: [n][m]i32) (i: i64) =
  let columns = transpose a
  in (flatten columns[::-1, 1:], a[i], columns[i, 0] + table[i], a ++ a)

entry kernels [n] [m] (a: [n][m]f32) (steps: i32) =
  let a = loop a for _step < steps do map (map (\x -> x / 2 + 1)) a
  in (map f32.sum a, scan (+) 0 (flatten a))

entry updates (xs: *[]i64) (limit: i64) =
  let (xs, k) = loop (xs, k) = (xs, 0) while xs[0] < limit do (xs with [0] = 2 * xs[0] + 1, k + 1)
  let xs[1:3] = [k, #[trace] limit]
  in if k % 2 == 0 then xs else reverse xs

def halve [n] (xs: [n]i32) (low: i64) (high: i64) : i32 =
  let middle = (low + high) / 2
  in if low == middle then xs[low] else halve xs low middle - 2 * halve xs middle high

entry recursion (xs: []i32) = halve xs 0 (length xs)
