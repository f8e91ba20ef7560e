-- Abstract types that hide sizes and functions, with size and type parameters.
-- ==
-- entry: lookups
-- input { [3i64, 1i64, 3i64, 7i64] [1f32, 2f32, 4f32, 8f32] [3i64, 2i64, 7i64] } output { 3i64 [5f32, -1f32, 8f32] }

-- ==
-- entry: grown
-- input { 4 } output { [0, 1, 2, 3] }

-- ==
-- entry: views
-- input { [1, 2, 3] } output { [6, 4, 2] }

-- ==
-- entry: vectors
-- input { 2f32 } output { [4f32, 4f32, 4f32] 12f32 }

type option 'a = #some a | #none

def or_else 'a (default: a) (x: option a) : a = match x case #some a -> a case #none -> default

module type key = {
  type key
  type~ context
  val hash : context -> key -> u64
  val equal : (context, key) -> (context, key) -> bool
}

module type table = {
  type key
  type~ context
  type~ table [n] 'v
  val build [u] 'v : context -> (v -> v -> v) -> v -> [u](key, v) -> ?[n].table [n] v
  val size [n] 'v : table [n] v -> i64
  val find [n] 'v : key -> table [n] v -> option v
  val map [n] 'a 'b : (a -> b) -> table [n] a -> table [n] b
}

module mk_table (K: key) : table with key = K.key with context = K.context = {
  type key = K.key
  type~ context = K.context
  type~ table [n] 'v = ?[slots].{context: context, keys: [n]key, values: [n]v, slots: [slots]i64}

  def position [n] context (keys: [n]key) key =
    loop i = 0 while i < n && !K.equal (context, keys[i]) (context, key) do i + 1

  def build [u] 'v (context: context) (op: v -> v -> v) (ne: v) (pairs: [u](key, v)) : ?[n].table [n] v =
    let (all, values) = unzip pairs
    let keys = zip all (iota u) |> filter (\(key, i) -> position context all key == i) |> map (.0)
    let values = hist op ne (length keys) (map (position context keys) all) values |> sized (length keys)
    let [n] (keys: [n]key) = keys
    in {context, keys, values = sized n values, slots = map (i64.u64 <-< K.hash context) all}

  def size [n] 'v (_: table [n] v) = n

  def find [n] 'v key (table: table [n] v) : option v =
    let i = position table.context table.keys key
    in if i < n then #some table.values[i] else #none

  def map [n] 'a 'b (f: a -> b) ({context, keys, values, slots}: table [n] a) : table [n] b =
    {context, keys, values = tabulate n (\i -> f values[i]), slots}
}

module numbers = mk_table {
  type key = i64
  type~ context = []u64
  def hash (salts: context) (key: key) = u64.sum salts + u64.i64 key
  def equal (_: context, a: key) (_: context, b: key) = a == b
}

entry lookups keys values queries =
  let table = numbers.build [1, 2] (+) 0f32 (zip keys values) |> numbers.map id
  in (numbers.size table, map (\key -> or_else (-1) (numbers.find key table)) queries)

module stack : {
  type~ stack 'a
  val empty 'a : () -> stack a
  val push 'a : a -> stack a -> stack a
  val items 'a : stack a -> []a
} = {
  type~ stack 'a = []a
  def empty () = []
  def push x xs = xs ++ [x]
  def items xs = xs
}

entry grown (n: i32) = stack.items (loop s = stack.empty () for i < n do stack.push i s)

module view : {
  type^ view [n] 'a
  val of [n] 'a : [n]a -> view [n] a
  val map [n] 'a 'b : (a -> b) -> view [n] a -> view [n] b
  val reverse [n] 'a : view [n] a -> view [n] a
  val force [n] 'a : view [n] a -> *[n]a
} = {
  type^ view [n] 'a = {size: [0][n](), at: i64 -> a}
  def of [n] 'a (xs: [n]a) : view [n] a = {size = [], at = \i -> xs[i]}
  def map [n] 'a 'b (f: a -> b) (v: view [n] a) : view [n] b = {size = v.size, at = v.at >-> f}
  def reverse [n] 'a (v: view [n] a) = v with at = \i -> v.at (n - 1 - i)
  def force [n] 'a (v: view [n] a) = tabulate n v.at
}

entry views (xs: []i32) = xs |> view.of |> view.map (* 2) |> view.reverse |> view.force

module type vector = {
  type vector 'a
  val length : i64
  val replicate 'a : a -> vector a
  val map 'a 'b : (a -> b) -> vector a -> vector b
  val reduce 'a : (a -> a -> a) -> a -> vector a -> a
  val to_array 'a : vector a -> [length]a
}

module one : vector = {
  type vector 'a = a
  def length = 1i64
  def replicate a = a
  def map f a = f a
  def reduce f ne a = f ne a
  def to_array a = sized length [a]
}

module joined (X: vector) (Y: vector) : vector = {
  type vector 'a = (X.vector a, Y.vector a)
  def length = X.length + Y.length
  def replicate a = (X.replicate a, Y.replicate a)
  def map f (xs, ys) = (X.map f xs, Y.map f ys)
  def reduce f ne (xs, ys) = X.reduce f ne xs `f` Y.reduce f ne ys
  def to_array 'a (xs, ys) = X.to_array xs ++ Y.to_array ys :> [length]a
}

module three = joined one (joined one one)

entry vectors (x: f32) =
  let v = three.map (* 2) (three.replicate x)
  in (three.to_array v, three.reduce (+) 0 v)
