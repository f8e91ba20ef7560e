-- Building, slicing and reshaping arrays.

local def at = primitive.at

def length [n] 't (_: [n]t) : i64 = n
def null [n] 't (_: [n]t) : bool = n == 0
def sized [m] 't (n: i64) (xs: [m]t) : [n]t = xs :> [n]t

def head [n] 't (xs: [n]t) : t = xs[0i64]
def last [n] 't (xs: [n]t) : t = xs[n - 1]
def tail [n] 't (xs: [n]t) : [n - 1]t = xs[1:]
def init [n] 't (xs: [n]t) : [n - 1]t = xs[:n - 1]
def take [n] 't (i: i64) (xs: [n]t) : [i]t = xs[:i]
def drop [n] 't (i: i64) (xs: [n]t) : [n - i]t = xs[i:] :> [n - i]t
def split [n] [m] 't (xs: [n + m]t) : ([n]t, [m]t) = (xs[:n], xs[n:] :> [m]t)
def reverse [n] 't (xs: [n]t) : [n]t = #[unsafe] xs[::-1]

def (++) [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = primitive.concat xs ys
def concat [n] [m] 't (xs: [n]t) (ys: [m]t) : *[n + m]t = xs ++ ys
def copy '~t (x: t) : *t = primitive.copy x
def manifest 't (x: t) : *t = #[opaque] copy x

def iota (n: i64) : *[n]i64 = primitive.iota n
def indices [n] 't (_: [n]t) : *[n]i64 = #[unsafe] iota n
def replicate 't (n: i64) (x: t) : *[n]t = primitive.replicate n x
def rep 't [n] (x: t) : *[n]t = replicate n x

def rotate [n] 't (r: i64) (xs: [n]t) : *[n]t =
  let shift = r % primitive.max n 1
  in primitive.generate n (\i -> at xs (if i + shift < n then i + shift else i + shift - n))

def tabulate 'a (n: i64) (f: i64 -> a) : *[n]a = primitive.tabulate n f
def tabulate_2d 'a (n: i64) (m: i64) (f: i64 -> i64 -> a) : *[n][m]a = tabulate n (\i -> tabulate m (f i))
def tabulate_3d 'a (n: i64) (m: i64) (o: i64) (f: i64 -> i64 -> i64 -> a) : *[n][m][o]a =
  tabulate n (\i -> tabulate_2d m o (f i))

def transpose [n] [m] 't (xs: [n][m]t) : [m][n]t = primitive.transpose xs
def flatten [n] [m] 't (xs: [n][m]t) : [n * m]t = primitive.flatten xs
def flatten_3d [n] [m] [l] 't (xs: [n][m][l]t) : [n * m * l]t = flatten (flatten xs)
def flatten_4d [n] [m] [l] [k] 't (xs: [n][m][l][k]t) : [n * m * l * k]t = flatten (flatten_3d xs)
def unflatten 't [n] [m] (xs: [n * m]t) : [n][m]t = intrinsics.unflatten n m xs
def unflatten_3d 't [n] [m] [l] (xs: [n * m * l]t) : [n][m][l]t = unflatten (unflatten xs)
def unflatten_4d 't [n] [m] [l] [k] (xs: [n * m * l * k]t) : [n][m][l][k]t = unflatten (unflatten_3d xs)

def and [n] (xs: [n]bool) : bool = primitive.reduce true (&&) true n (at xs)
def or [n] (xs: [n]bool) : bool = primitive.reduce true (||) false n (at xs)

def foldl [n] 'a 'b (f: a -> b -> a) (start: a) (bs: [n]b) : a = loop sum = start for b in bs do f sum b
def foldr [n] 'a 'b (f: b -> a -> a) (start: a) (bs: [n]b) : a = loop sum = start for i < n do f (at bs (n - 1 - i)) sum
