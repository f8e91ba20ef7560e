-- A rule replaces the derivative in reverse mode, at any depth, and forward mode ignores it.
-- ==
-- entry: straight_through
-- input { [0.25f32, 1.75] } output { [0f32, 4] [0f32, 0] }
-- entry: in_a_loop
-- input { 1.25f32 } output { 8f32 }

def rounded = with_vjp f32.round (\_ adjoint -> adjoint)
def squares xs = map (\x -> let y = rounded x in y * y) xs

entry straight_through xs = let ones = map (const 1) xs in (vjp squares xs ones, jvp squares xs ones)
entry in_a_loop x = vjp (\x -> loop x for _i < 3 do 2 * rounded x) x 1
