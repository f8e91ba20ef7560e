-- The numeric modules. Each operation is written once for all types, and a module type picks the instance.

module type from_prim = {
  type t
  val i8 : i8 -> t
  val i16 : i16 -> t
  val i32 : i32 -> t
  val i64 : i64 -> t
  val u8 : u8 -> t
  val u16 : u16 -> t
  val u32 : u32 -> t
  val u64 : u64 -> t
  val f16 : f16 -> t
  val f32 : f32 -> t
  val f64 : f64 -> t
  val bool : bool -> t
}

module type numeric = {
  include from_prim
  val + : t -> t -> t
  val - : t -> t -> t
  val * : t -> t -> t
  val / : t -> t -> t
  val % : t -> t -> t
  val ** : t -> t -> t
  val max : t -> t -> t
  val min : t -> t -> t
  val == : t -> t -> bool
  val != : t -> t -> bool
  val < : t -> t -> bool
  val <= : t -> t -> bool
  val > : t -> t -> bool
  val >= : t -> t -> bool
  val neg : t -> t
  val abs : t -> t
  val sgn : t -> t
  val to_i64 : t -> i64
  val highest : t
  val lowest : t
  val sum [n] : [n]t -> t
  val product [n] : [n]t -> t
  val maximum [n] : [n]t -> t
  val minimum [n] : [n]t -> t
}

module type integral = {
  include numeric
  val // : t -> t -> t
  val %% : t -> t -> t
  val & : t -> t -> t
  val | : t -> t -> t
  val ^ : t -> t -> t
  val << : t -> t -> t
  val >> : t -> t -> t
  val >>> : t -> t -> t
  val mul_hi : t -> t -> t
  val not : t -> t
  val mad_hi : t -> t -> t -> t
  val popc : t -> i32
  val clz : t -> i32
  val ctz : t -> i32
  val num_bits : i32
  val get_bit : i32 -> t -> i32
  val set_bit : i32 -> t -> i32 -> t
}

module type real = {
  include numeric
  val from_fraction : i64 -> i64 -> t
  val to_f64 : t -> f64
  val recip : t -> t
  val sqrt : t -> t
  val rsqrt : t -> t
  val cbrt : t -> t
  val exp : t -> t
  val log : t -> t
  val log2 : t -> t
  val log10 : t -> t
  val log1p : t -> t
  val sin : t -> t
  val cos : t -> t
  val tan : t -> t
  val sinpi : t -> t
  val cospi : t -> t
  val tanpi : t -> t
  val asin : t -> t
  val acos : t -> t
  val atan : t -> t
  val asinpi : t -> t
  val acospi : t -> t
  val atanpi : t -> t
  val sinh : t -> t
  val cosh : t -> t
  val tanh : t -> t
  val asinh : t -> t
  val acosh : t -> t
  val atanh : t -> t
  val gamma : t -> t
  val lgamma : t -> t
  val erf : t -> t
  val erfc : t -> t
  val ceil : t -> t
  val floor : t -> t
  val trunc : t -> t
  val round : t -> t
  val atan2 : t -> t -> t
  val atan2pi : t -> t -> t
  val hypot : t -> t -> t
  val lerp : t -> t -> t -> t
  val mad : t -> t -> t -> t
  val fma : t -> t -> t -> t
  val isinf : t -> bool
  val isnan : t -> bool
  val inf : t
  val nan : t
  val pi : t
  val e : t
}

module type float = {
  include real
  type int_t
  val from_bits : int_t -> t
  val to_bits : t -> int_t
  val num_bits : i32
  val get_bit : i32 -> t -> i32
  val set_bit : i32 -> t -> i32 -> t
  val epsilon : t
  val nextafter : t -> t -> t
  val copysign : t -> t -> t
  val ldexp : t -> i32 -> t
}

local module numbers = {
  open primitive

  def i8 't (x: i8) : t = convert x
  def i16 't (x: i16) : t = convert x
  def i32 't (x: i32) : t = convert x
  def i64 't (x: i64) : t = convert x
  def u8 't (x: u8) : t = convert x
  def u16 't (x: u16) : t = convert x
  def u32 't (x: u32) : t = convert x
  def u64 't (x: u64) : t = convert x
  def f16 't (x: f16) : t = convert x
  def f32 't (x: f32) : t = convert x
  def f64 't (x: f64) : t = convert x
  def bool 't (x: bool) : t = convert x
  def to_i64 't (x: t) : i64 = convert x
  def neg = negate
  def sgn = sign

  def combine [n] 't (op: t -> t -> t) (ne: t) (xs: [n]t) : t = reduce true op ne n (at xs)
  def sum [n] 't (xs: [n]t) : t = combine (+) (i32 0) xs
  def product [n] 't (xs: [n]t) : t = combine (*) (i32 1) xs
}

local module integers = {
  open numbers

  def (>>>) = shift_right_logical
  def popc = pop_count
  def clz = leading_zeros
  def ctz = trailing_zeros
  def mul_hi = multiply_high
  def mad_hi 't (a: t) (b: t) (c: t) : t = mul_hi a b + c
  def get_bit 't (bit: i32) (x: t) : i32 = convert ((x >> i32 bit) & i32 1)
  def set_bit 't (bit: i32) (x: t) (value: i32) : t = (x & not (i32 1 << i32 bit)) | (i32 value << i32 bit)
}

local module signed = {
  open integers

  def highest 't : t = i32 (-1) >>> i32 1
  def lowest 't : t = not highest
  def maximum [n] 't (xs: [n]t) : t = combine max lowest xs
  def minimum [n] 't (xs: [n]t) : t = combine min highest xs
}

local module unsigned = {
  open integers

  -- Unlike a conversion, these extend even a signed argument with zeros.
  def i8 't (x: i8) : t = u8 (bitcast x)
  def i16 't (x: i16) : t = u16 (bitcast x)
  def i32 't (x: i32) : t = u32 (bitcast x)
  def lowest 't : t = u8 0
  def highest 't : t = not lowest
  def maximum [n] 't (xs: [n]t) : t = combine max lowest xs
  def minimum [n] 't (xs: [n]t) : t = combine min highest xs
}

local module floats = {
  open numbers

  def inf 't : t = f64 (bitcast 0x7ff0000000000000u64)
  def nan 't : t = f64 (bitcast 0x7ff8000000000000u64)
  def pi 't : t = f64 3.141592653589793
  def e 't : t = f64 2.718281828459045
  def highest = inf
  def lowest 't : t = neg inf
  def maximum [n] 't (xs: [n]t) : t = combine max lowest xs
  def minimum [n] 't (xs: [n]t) : t = combine min highest xs

  def to_f64 't (x: t) : f64 = convert x
  def from_fraction 't (above: i64) (below: i64) : t = i64 above / i64 below
  def from_bits = bitcast
  def to_bits = bitcast
  def recip 't (x: t) : t = i32 1 / x
  def lerp 't (from: t) (to: t) (part: t) : t = from + (to - from) * part
  def mad 't (a: t) (b: t) (c: t) : t = a * b + c
  def sinpi = sin_pi
  def cospi = cos_pi
  def tanpi = tan_pi
  def asinpi 't (x: t) : t = asin x / pi
  def acospi 't (x: t) : t = acos x / pi
  def atanpi 't (x: t) : t = atan x / pi
  def atan2pi 't (y: t) (x: t) : t = atan2 y x / pi
  def lgamma = log_gamma
  def isnan = is_nan
  def isinf = is_inf
  def nextafter = next_after
  def copysign = copy_sign
}

module bool : from_prim with t = bool = { open numbers type t = bool }
module i8 : integral with t = i8 = { open signed type t = i8 def num_bits = 8i32 }
module i16 : integral with t = i16 = { open signed type t = i16 def num_bits = 16i32 }
module i32 : integral with t = i32 = { open signed type t = i32 def num_bits = 32i32 }
module i64 : integral with t = i64 = { open signed type t = i64 def num_bits = 64i32 }
module u8 : integral with t = u8 = { open unsigned type t = u8 def num_bits = 8i32 }
module u16 : integral with t = u16 = { open unsigned type t = u16 def num_bits = 16i32 }
module u32 : integral with t = u32 = { open unsigned type t = u32 def num_bits = 32i32 }
module u64 : integral with t = u64 = { open unsigned type t = u64 def num_bits = 64i32 }

module f16 : float with t = f16 with int_t = u16 = {
  open floats
  type t = f16
  type int_t = u16
  def num_bits = 16i32
  def epsilon = 0x1.0p-10f16
  def get_bit (bit: i32) (x: t) : i32 = integers.get_bit bit (to_bits x : int_t)
  def set_bit (bit: i32) (x: t) (value: i32) : t = from_bits (integers.set_bit bit (to_bits x : int_t) value)
}

module f32 : float with t = f32 with int_t = u32 = {
  open floats
  type t = f32
  type int_t = u32
  def num_bits = 32i32
  def epsilon = 0x1.0p-23f32
  def get_bit (bit: i32) (x: t) : i32 = integers.get_bit bit (to_bits x : int_t)
  def set_bit (bit: i32) (x: t) (value: i32) : t = from_bits (integers.set_bit bit (to_bits x : int_t) value)
}

module f64 : float with t = f64 with int_t = u64 = {
  open floats
  type t = f64
  type int_t = u64
  def num_bits = 64i32
  def epsilon = 0x1.0p-52f64
  def get_bit (bit: i32) (x: t) : i32 = integers.get_bit bit (to_bits x : int_t)
  def set_bit (bit: i32) (x: t) (value: i32) : t = from_bits (integers.set_bit bit (to_bits x : int_t) value)
}

def r32 (x: i32) : f32 = f32.i32 x
def t32 (x: f32) : i32 = i32.f32 x
def r64 (x: i32) : f64 = f64.i32 x
def t64 (x: f64) : i32 = i32.f64 x
