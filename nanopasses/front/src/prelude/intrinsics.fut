-- What the compiler provides to every program, as the module `intrinsics`. The operators need no qualifier.
--
-- Here, a type parameter's name can restrict it: to a `scalar`, a `number`, an `integer`, to `bits` (an
-- integer or a bool), or to a type that is `comparable`.
{
  val + 'number : number -> number -> number
  val - 'number : number -> number -> number
  val * 'number : number -> number -> number
  val / 'number : number -> number -> number
  val % 'number : number -> number -> number
  val ** 'number : number -> number -> number
  val negate 'number : number -> number

  val // 'integer : integer -> integer -> integer
  val %% 'integer : integer -> integer -> integer
  val & 'integer : integer -> integer -> integer
  val | 'integer : integer -> integer -> integer
  val ^ 'integer : integer -> integer -> integer
  val << 'integer : integer -> integer -> integer
  val >> 'integer : integer -> integer -> integer
  val ! 'bits : bits -> bits

  val && : bool -> bool -> bool
  val || : bool -> bool -> bool

  val == 'comparable : comparable -> comparable -> bool
  val != 'comparable : comparable -> comparable -> bool
  val < 'scalar : scalar -> scalar -> bool
  val <= 'scalar : scalar -> scalar -> bool
  val > 'scalar : scalar -> scalar -> bool
  val >= 'scalar : scalar -> scalar -> bool

  -- A write-only handle on an array, which parallel iterations share.
  type~ acc 'array
  val acc_write [k] 't : *acc ([k]t) -> i64 -> t -> *acc ([k]t)
  val scatter_stream [k] [n] 't 'a : *[k]t -> (*acc ([k]t) -> a -> acc ([k]t)) -> [n]a -> *[k]t
  val hist_stream [k] [n] 't 'a : *[k]t -> (t -> t -> t) -> t -> (*acc ([k]t) -> a -> acc ([k]t)) -> [n]a -> *[k]t

  -- An offset into a flat array, then a count and a stride for each dimension.
  val flat_index_2d [n] 't : [n]t -> i64 -> (a: i64) -> i64 -> (b: i64) -> i64 -> [a][b]t
  val flat_index_3d [n] 't : [n]t -> i64 -> (a: i64) -> i64 -> (b: i64) -> i64 -> (c: i64) -> i64 -> [a][b][c]t
  val flat_index_4d [n] 't : [n]t -> i64 -> (a: i64) -> i64 -> (b: i64) -> i64 -> (c: i64) -> i64 -> (d: i64) -> i64
                             -> [a][b][c][d]t

  -- An offset into a flat array, then a stride for each dimension of the new values.
  val flat_update_2d [n] [a] [b] 't : *[n]t -> i64 -> i64 -> i64 -> [a][b]t -> *[n]t
  val flat_update_3d [n] [a] [b] [c] 't : *[n]t -> i64 -> i64 -> i64 -> i64 -> [a][b][c]t -> *[n]t
  val flat_update_4d [n] [a] [b] [c] [d] 't : *[n]t -> i64 -> i64 -> i64 -> i64 -> i64 -> [a][b][c][d]t -> *[n]t

  -- Fails unless the array has `n * m` rows.
  val unflatten [k] 't : (n: i64) -> (m: i64) -> [k]t -> [n][m]t
}
