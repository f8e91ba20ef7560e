-- The parallel combinators. Each is a loop over indices, whose body reads the elements that it needs.

local def at = primitive.at
local def generate = primitive.generate
local def scratch = primitive.scratch

def map 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = generate n (\i -> f (at as i))
def map1 'a [n] 'x (f: a -> x) (as: [n]a) : *[n]x = map f as
def map2 'a 'b [n] 'x (f: a -> b -> x) (as: [n]a) (bs: [n]b) : *[n]x = generate n (\i -> f (at as i) (at bs i))
def map3 'a 'b 'c [n] 'x (f: a -> b -> c -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n]x =
  generate n (\i -> f (at as i) (at bs i) (at cs i))
def map4 'a 'b 'c 'd [n] 'x (f: a -> b -> c -> d -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) : *[n]x =
  generate n (\i -> f (at as i) (at bs i) (at cs i) (at ds i))
def map5 'a 'b 'c 'd 'e [n] 'x (f: a -> b -> c -> d -> e -> x) (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e)
  : *[n]x =
  generate n (\i -> f (at as i) (at bs i) (at cs i) (at ds i) (at es i))

def reduce [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = primitive.reduce false op ne n (at as)
def reduce_comm [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : a = primitive.reduce true op ne n (at as)
def all [n] 'a (f: a -> bool) (as: [n]a) : bool = primitive.reduce true (&&) true n (\i -> f (at as i))
def any [n] 'a (f: a -> bool) (as: [n]a) : bool = primitive.reduce true (||) false n (\i -> f (at as i))

def scan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a = primitive.scan op ne n (at as)
def exscan [n] 'a (op: a -> a -> a) (ne: a) (as: [n]a) : *[n]a =
  primitive.scan op ne n (\i -> if i == 0 then ne else at as (i - 1))

local def paired [n] 'a 'b (as: [n]a) (bs: [n]b) (i: i64) : (a, b) = (at as i, at bs i)

def scatter 't [k] [n] (dest: *[k]t) (is: [n]i64) (vs: [n]t) : *[k]t = primitive.scatter dest n (paired is vs)
def scatter_2d 't [k] [m] [n] (dest: *[k][m]t) (is: [n](i64, i64)) (vs: [n]t) : *[k][m]t =
  primitive.scatter dest n (paired is vs)
def scatter_3d 't [k] [m] [l] [n] (dest: *[k][m][l]t) (is: [n](i64, i64, i64)) (vs: [n]t) : *[k][m][l]t =
  primitive.scatter dest n (paired is vs)
def spread 't [n] (k: i64) (x: t) (is: [n]i64) (vs: [n]t) : *[k]t = scatter (replicate k x) is vs

def reduce_by_index 'a [k] [n] (dest: *[k]a) (op: a -> a -> a) (ne: a) (is: [n]i64) (as: [n]a) : *[k]a =
  primitive.histogram dest op ne n (paired is as)
def reduce_by_index_2d 'a [k] [n] [m] (dest: *[k][m]a) (op: a -> a -> a) (ne: a) (is: [n](i64, i64)) (as: [n]a)
  : *[k][m]a =
  primitive.histogram dest op ne n (paired is as)
def reduce_by_index_3d 'a [k] [n] [m] [l] (dest: *[k][m][l]a) (op: a -> a -> a) (ne: a) (is: [n](i64, i64, i64))
                       (as: [n]a) : *[k][m][l]a =
  primitive.histogram dest op ne n (paired is as)
def hist 'a [n] (op: a -> a -> a) (ne: a) (k: i64) (is: [n]i64) (as: [n]a) : *[k]a =
  reduce_by_index (replicate k ne) op ne is as

-- Which elements pass the test, and how many do up to and including each one.
local def counts [n] 'a (p: a -> bool) (as: [n]a) : ([n]bool, [n]i64) =
  let passes = map p as
  in (passes, primitive.scan (+) 0 n (\i -> i64.bool (at passes i)))
-- The count before position `i`, which may be the end.
local def before [n] (counts: [n]i64) (i: i64) : i64 = if i == 0 then 0 else at counts (i - 1)

def filter [n] 'a (p: a -> bool) (as: [n]a) : *[]a =
  let (passes, kept) = counts p as
  let place i = if at passes i then at kept i - 1 else -1
  in primitive.scatter (scratch (before kept n)) n (\i -> (place i, at as i))

def partition [n] 'a (p: a -> bool) (as: [n]a) : ?[k].([k]a, [n - k]a) =
  let (passes, kept) = counts p as
  -- The count has no name outside, so that the result's sizes are `k` and `n - k`.
  let (k, _) = (before kept n, ())
  let place i = if at passes i then at kept i - 1 else k + i - at kept i
  let sorted: [n]a = primitive.scatter (scratch n) n (\i -> (place i, at as i))
  in #[unsafe] (sorted[:k], sorted[k:])

def partition2 [n] 'a (p1: a -> bool) (p2: a -> bool) (as: [n]a) : ?[k][l].([k]a, [l]a, [n - k - l]a) =
  let classes = map (\a -> if p1 a then 0 else if p2 a then 1 else 2i32) as
  let flags i = (i64.bool (at classes i == 0), i64.bool (at classes i == 1))
  let (firsts, seconds) = unzip (primitive.scan (\(a, b) (c, d) -> (a + c, b + d)) (0, 0) n flags)
  let (k, l) = (before firsts n, before seconds n)
  let place i =
    match at classes i
    case 0 -> at firsts i - 1
    case 1 -> k + at seconds i - 1
    case _ -> k + l + i - at firsts i - at seconds i
  let sorted: [n]a = primitive.scatter (scratch n) n (\i -> (place i, at as i))
  in #[unsafe] (sorted[:k], sized l sorted[k:k + l], sized (n - k - l) sorted[k + l:])

-- Finds each piece's length, and then computes the piece again to write it in its place.
local def pieces_in_parallel [n] 'a 'b 'c (f: a -> ?[k].([k]b, c)) (as: [n]a) : ([n]i64, []b, [n]c) =
  let (shape, uniform) = unzip (map (\a -> let (piece, c) = f a in (length piece, c)) as)
  let ends = scan (+) 0 shape
  let (total, _) = (before ends n, ())
  let write (pieces: *intrinsics.acc ([total]b)) i = primitive.acc_write_rows pieces (before ends i) (f (at as i)).0
  in (shape, intrinsics.scatter_stream (scratch total) write (indices as), uniform)

-- Computes each piece once, into a buffer that doubles: computing twice at each level of a recursion is exponential.
local def pieces_in_order [n] 'a 'b 'c (f: a -> ?[k].([k]b, c)) (as: [n]a) : ([n]i64, []b, [n]c) =
  let (shape, buffer, uniform, used) =
    loop (shape, buffer, uniform, used) = (scratch n, scratch 0 : [0]b, scratch n, 0) for i < n do
      let (piece, c) = f (at as i)
      let end = used + length piece
      let buffer = if end <= length buffer then buffer else buffer ++ scratch end
      in #[unsafe] (shape with [i] = length piece, buffer with [used:end] = piece, uniform with [i] = c, end)
  in (shape, #[unsafe] buffer[:used], uniform)

def flatmap [n] 'a 'b 'c (f: a -> ?[k].([k]b, c)) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b, [n]c) =
  let [m] (shape, pieces: [m]b, uniform) =
    primitive.unless_recursive (\() -> pieces_in_parallel f as) (\() -> pieces_in_order f as)
  let offsets = exscan (+) 0 shape
  let start i = if at shape i == 0 then -1 else at offsets i
  in (shape, primitive.scatter (#[unsafe] replicate m false) n (\i -> (start i, true)), offsets, pieces, uniform)

def flatmap' [n] 'a 'b (f: a -> ?[k].[k]b) (as: [n]a) : ?[m].([n]i64, [m]bool, [n]i64, [m]b) =
  let (shape, flags, offsets, pieces, _) = flatmap (\a -> (f a, ())) as
  in (shape, flags, offsets, pieces)
