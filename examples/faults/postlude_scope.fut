-- A variable out of scope. Tiling rebuilds the code around a product's loop, and
-- what follows the loop still needs `weight`, which was computed before it.
-- The rule: every use lies within the scope of its binding. Look at the program
-- after `tile`, and at the free variables that the scope analysis finds.
--
--     arrc run examples/faults/postlude_scope.fut '[200][24]f32' '[180][24]f32'
--
-- ==
-- input { [[1, 2]] [[3, 4], [5, 6]] } output { [[44, 102]] }

def main [n] [m] [k] (a: [n][k]f32) (b: [m][k]f32) : [n][m]f32 =
  map (\x ->
         map (\y ->
                let weight = x[0] + y[0]
                let product = f32.sum (map2 (*) x y)
                in weight * product)
             b)
      a
