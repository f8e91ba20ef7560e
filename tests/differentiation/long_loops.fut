-- Loops whose tapes are cut into strips, undone write by write, or spared their slices. Forward mode keeps no
-- tape, so each entry point gives the greatest difference between the modes.
-- The modes may run on different sides, whose last digits differ, and a chaotic loop magnifies that.

def disagreement [n] (f: [n]f64 -> f64) (x: [n]f64) =
  let forward = tabulate n (\i -> jvp f x (tabulate n (\j -> f64.bool (i == j))))
  in f64.maximum (map2 (\a b -> f64.abs (a - b) / (1 + f64.abs a)) forward (vjp f x 1))

def agree (n: i64) (f: [n]f64 -> f64) = disagreement f (tabulate n (\i -> 0.3 + 0.1 * f64.sin (f64.i64 i))) < 1e-9

-- ==
-- entry: arrays scalars counted growing nested in_place sparse_solve guarded_writes inner_writes peeled bisected mined
-- input { 0i64 } output { true }
-- input { 1i64 } output { true }
-- input { 4i64 } output { true }
-- input { 21i64 } output { true }

entry arrays (steps: i64) =
  agree 3 (\x -> f64.sum (loop u = x for i < steps do map2 (\a b -> f64.sin (a * b + f64.i64 i)) u (rotate 1 u)))

entry scalars (steps: i64) =
  agree 3 (\x -> let (a, b) = loop (a, b) = (x[0], x[1]) for i < i8.i64 steps do (b * f64.cos a, a + f64.i8 i * x[2]) in a * b)

entry mined (steps: i64) =
  agree 3 (\x -> f64.sum (#[stripmine(3)] loop u = copy x for i < steps do u with [i % 3] = f64.sin (f64.product u + 1)))

entry counted (steps: i64) =
  agree 3 (\x -> (loop (a, k) = (x[0], 0) while k < steps do (f64.sin a * x[k % 3] + a, k + 1)).0)

entry growing (steps: i64) =
  agree 3 (\x -> f64.sum (loop u = x[:2] for _i < steps do map f64.sin u ++ [last u * x[2]]))

entry nested (steps: i64) =
  agree 3 (\x -> f64.sum (loop u = x for i < steps do loop v = u for _j < i % 6 do map2 (\a b -> f64.cos (a * b)) v u))

entry in_place (steps: i64) =
  agree 5 (\x -> f64.sum (loop u = copy x for i < steps do u with [i % 5] = f64.sin (u[(i + 1) % 5] * u[i % 5])))

entry sparse_solve (steps: i64) =
  agree 6 (\x -> f64.product (loop u = copy x for i < steps do
                              u with [i % 6] = x[i % 6] + f64.sum (tabulate (i % 4) (\j -> f64.sin u[(i + 2 * j) % 6]))))

entry guarded_writes (steps: i64) =
  agree 6 (\x -> f64.sum (loop u = copy x for i < steps do
                          let (s, _) = loop (s, k) = (1, i) while k % 3 != 0 do (s * f64.cos u[k % 6], k + 1)
                          in if i % 2 == 0 then u with [i % 6] = s
                             else if i % 3 == 0 then u with [1:3] = [s, s * s] else u))

entry inner_writes (steps: i64) =
  agree 6 (\x -> f64.sum (loop u = copy x for i < steps do
                          let s = f64.sum (map f64.sin u[:i % 5])
                          in if i % 4 == 3 then u else loop u for j < 3 do u with [(i + 2 * j) % 4] = f64.cos (s + x[j])))

entry peeled (steps: i64) =
  agree (steps + 1) (\x -> (loop (s, rest) = (1, x) while length rest > 0 do (s * f64.cos rest[0] + last rest, rest[1:])).0)

entry bisected (steps: i64) =
  agree (steps + 1) (\x -> let (s, left) = loop (s, part) = (1, x) while length part > 1 do
                                 let half = length part / 2
                                 in (s * part[half], if part[half] < 0.3 then part[half:] else part[:half])
               in s * left[0])
