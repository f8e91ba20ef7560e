-- Each call of a rule gets its own weight, so calls are neither shared nor hoisted.
-- ==
-- entry: in_a_map in_a_loop repeated in_a_function in_an_inner_map in_a_recursion
-- input { 1.0 [1.0, 1.0, 1.0] } output { 3.0 }

def clip (x: f64) = with_vjp id (\_ weight -> f64.min 1 weight) x

#[noinline]
def clipped (x: f64) = clip x

def deep (k: i64) (x: f64) : f64 = if k == 0 then clip x else deep (k - 1) x

entry in_a_map (x: f64) (ws: []f64) = vjp (\x -> f64.sum (map (\w -> w * clip x) ws)) x 1
entry in_a_loop (x: f64) (ws: []f64) = vjp (\x -> loop s = 0 for w in ws do s + w * clip x) x 1
entry repeated (x: f64) (ws: []f64) = vjp (\x -> ws[0] * clip x + ws[1] * clip x + ws[2] * clip x) x 1
entry in_a_function (x: f64) (ws: []f64) = vjp (\x -> f64.sum (map (\w -> w * clipped x) ws)) x 1
entry in_an_inner_map (x: f64) (ws: []f64) = vjp (\x -> f64.sum (map (\w -> w * f64.sum (map clip [x])) ws)) x 1
entry in_a_recursion (x: f64) (ws: []f64) = vjp (\x -> f64.sum (map (\w -> w * deep 2 x) ws)) x 1
