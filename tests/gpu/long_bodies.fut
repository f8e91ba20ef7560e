-- A body with too many loops for one kernel is cut into several launches, each with a thread for every point.
-- With `arrc.eager`, two loops are the most.
-- ==
-- entry: stages stages_gradient updated
-- random input { [70][12]i32 } auto output
-- input { empty([0][12]i32) } auto output

-- ==
-- entry: sized
-- input { 3i64 [4, 5, 6] } auto output
-- input { -1i64 empty([0]i32) } output { empty([0]i32) }
-- input { -1i64 [4, 5, 6] } error: -1

-- ==
-- entry: failing
-- input { 1i64 [[1, 2, 3], [4, 5, 6]] } auto output
-- input { 3i64 [[1, 2, 3], [4, 5, 6]] } error: Index \[3\]

def mix [n] (xs: [n]i32) = let total = i32.sum xs in scan (+) 0 (map (\x -> (x ^ total) % 1000) (reverse xs))

def mix3 [n] (xs: [n]i32) = mix (mix (mix xs))

entry stages xss = map (\xs -> let ys = mix3 xs in map2 (+) ys (mix3 (mix3 (mix3 (mix3 ys))))) xss

entry stages_gradient [n] (xss: [][n]i32) =
  let layer (ws: [n]f32) (xs: [n]f32) = let mean = f32.sum xs / 16 in map2 (\w x -> w * (x - mean)) ws (rotate 1 xs)
  let loss ws = f32.sum (map (\xs -> let f = layer ws in f32.sum (f (f (f xs))))
                             (map (map (\x -> f32.i32 (x % 4))) xss))
  in vjp loss (replicate n 1) 1

entry updated [n] (xss: [][n]i32) =
  map (\xs ->
         let early = mix xs
         let late = mix3 early
         in (early with [i64.i32 late[0] % n] = late[1]))
      xss

entry sized (n: i64) (xs: []i32) = map (\x -> i32.sum (mix3 (map (i32.i64 >-> (* x)) (iota n)))) xs

entry failing (i: i64) xss = map (\xs -> let first = (mix xs)[i] in i32.sum (mix3 (map (+ first) xs)) + xs[i]) xss
