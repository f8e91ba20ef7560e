-- What the compiler provides to the prelude alone, as the module `primitive`.
--
-- These types promise more than is true: the prelude uses each only where it makes sense.
{
  -- The scalar operators.
  val min 't : t -> t -> t
  val max 't : t -> t -> t
  val shift_right_logical 't : t -> t -> t
  val multiply_high 't : t -> t -> t
  val atan2 't : t -> t -> t
  val hypot 't : t -> t -> t
  val next_after 't : t -> t -> t
  val copy_sign 't : t -> t -> t
  val negate 't : t -> t
  val abs 't : t -> t
  val sign 't : t -> t
  val not 't : t -> t
  val sqrt 't : t -> t
  val rsqrt 't : t -> t
  val cbrt 't : t -> t
  val exp 't : t -> t
  val log 't : t -> t
  val log2 't : t -> t
  val log10 't : t -> t
  val log1p 't : t -> t
  val sin 't : t -> t
  val cos 't : t -> t
  val tan 't : t -> t
  val sin_pi 't : t -> t
  val cos_pi 't : t -> t
  val tan_pi 't : t -> t
  val asin 't : t -> t
  val acos 't : t -> t
  val atan 't : t -> t
  val sinh 't : t -> t
  val cosh 't : t -> t
  val tanh 't : t -> t
  val asinh 't : t -> t
  val acosh 't : t -> t
  val atanh 't : t -> t
  val gamma 't : t -> t
  val log_gamma 't : t -> t
  val erf 't : t -> t
  val erfc 't : t -> t
  val ceil 't : t -> t
  val floor 't : t -> t
  val trunc 't : t -> t
  val round 't : t -> t
  val is_nan 't : t -> bool
  val is_inf 't : t -> bool
  val pop_count 't : t -> i32
  val leading_zeros 't : t -> i32
  val trailing_zeros 't : t -> i32
  val ldexp 't : t -> i32 -> t
  val fma 't : t -> t -> t -> t
  val convert 'a 'b : a -> b
  val bitcast 'a 'b : a -> b

  -- The same leaves at another type: an array of tuples is stored as a tuple of arrays.
  val regroup 'a 'b : a -> b
  -- A row, with no bounds check.
  val at [n] 't : [n]t -> i64 -> t
  val copy '~t : t -> *t
  val concat [n] [m] 't : [n]t -> [m]t -> *[n + m]t
  val flatten [n] [m] 't : [n][m]t -> [n * m]t
  val transpose [n] [m] 't : [n][m]t -> [m][n]t

  -- These fail if `n` is negative.
  val iota : (n: i64) -> *[n]i64
  val replicate 't : (n: i64) -> t -> *[n]t
  val tabulate 't : (n: i64) -> (i64 -> t) -> *[n]t

  -- These need an `n` that is not negative. The rows of a scratch array are unspecified.
  val generate 't : (n: i64) -> (i64 -> t) -> *[n]t
  val scratch 't : (n: i64) -> *[n]t

  -- Each takes a count, and a function from an index to an element.
  val reduce 't : (commutative: bool) -> (t -> t -> t) -> t -> i64 -> (i64 -> t) -> t
  val scan 't : (t -> t -> t) -> t -> (n: i64) -> (i64 -> t) -> *[n]t
  val scatter 'array 'index 't : *array -> i64 -> (i64 -> (index, t)) -> *array
  val histogram 'array 'index 't : *array -> (t -> t -> t) -> t -> i64 -> (i64 -> (index, t)) -> *array

  -- Writes consecutive rows, from an offset.
  val acc_write_rows [k] [n] 't : *intrinsics.acc ([k]t) -> i64 -> [n]t -> *intrinsics.acc ([k]t)
  -- Two ways to one result: the first, unless it calls a recursive function.
  val unless_recursive '~t : (() -> t) -> (() -> t) -> t

  val forward 'a 'b : (a -> b) -> a -> a -> (b, b)
  val reverse 'a 'b : (a -> b) -> a -> b -> (b, a)
  val custom_rule 'a 'b : (a -> b) -> (b -> b -> a) -> a -> b

  -- The intrinsic operators, without the restriction on their types. They come last, since the sizes above
  -- must mean the intrinsics themselves.
  val + 't : t -> t -> t
  val - 't : t -> t -> t
  val * 't : t -> t -> t
  val / 't : t -> t -> t
  val % 't : t -> t -> t
  val ** 't : t -> t -> t
  val // 't : t -> t -> t
  val %% 't : t -> t -> t
  val & 't : t -> t -> t
  val | 't : t -> t -> t
  val ^ 't : t -> t -> t
  val << 't : t -> t -> t
  val >> 't : t -> t -> t
  val == 't : t -> t -> bool
  val != 't : t -> t -> bool
  val < 't : t -> t -> bool
  val <= 't : t -> t -> bool
  val > 't : t -> t -> bool
  val >= 't : t -> t -> bool
}
