-- What `arrc devices --check` runs. The adapter must agree with the interpreter on each entry point but the last two.

def noise (i: i64) = let x = u32.i64 i * 0x9e3779b1 in x ^ x >> 15

entry narrow_integers n =
  tabulate n (\i -> let x = noise i in (i8.u32 x / (i8.u32 (x >> 8) | 1), u16.u32 x * 3 >> 2, i32.u32 x % 1000))

entry wide_integers n =
  tabulate n (\i -> let x = u64.u32 (noise i) << 29 | 1 in (x * x >> 7, i64.u64 x / (i + 1), u64.clz x))

entry floats n =
  tabulate n (\i -> let x = f32.u32 (noise i % 4000) / 100 - 20
                    in (f32.exp x, f32.sin x, f16.f32 x * 3, f64.sqrt (f64.f32 (x * x) + 1) / 3))

entry nan_and_infinity (_: i64) =
  let xs = opaque [f32.nan, f32.inf, -f32.inf, 0, 1, -200]
  in (map (\x -> map (\y -> (x < y, !(x <= y), x == y, x != y, f32.isnan (x - y), f32.max x y)) xs) xs,
      map (\x -> f32.maximum (map (+ x) (opaque [-f32.inf, -5]))) xs[2:],
      map f32.exp xs)

entry atomics n =
  let bins = tabulate n (\i -> i64.u32 (noise i % 13))
  in (hist (+) 0 13 bins (replicate n 1i32), hist f32.max 0 13 bins (tabulate n f32.i64), hist (+) 0 13 bins (iota n))

entry reductions n =
  let xs = opaque (tabulate n (\i -> i32.u32 (noise i)))
  in (i32.sum xs, reduce_comm (^) 0 xs, i32.minimum xs)

entry long_loop (n: i64) = map (\x -> loop x for _i < 5 * n do x * 1664525 + 1013904223) (opaque [1u32, 2])

entry prefix_sums n = scan (+) 0 (tabulate n noise)

def matrix n m = opaque (tabulate_2d n m (\i j -> f32.u32 (noise (i * m + j) % 7)))
def product a b = map (\row -> map (\column -> f32.sum (map2 (*) row column)) (transpose b)) a

entry tiled_product n = product (matrix 200 (n / 2000)) (matrix (n / 2000) 180)

entry launches (n: i64) = loop xs = opaque (iota 64) for _i < n do tabulate 64 (\i -> xs[(i + 1) % 64] + 1)

entry arithmetic n = let a = matrix n n in product a a
