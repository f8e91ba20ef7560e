-- Nested patterns, equality, arrays of sums, and a sum that holds a function.
-- ==
-- entry: areas
-- input { [0, 1, 2, 3] } output { [0f32, 3f32, 4f32, 6f32] }

-- ==
-- entry: equal
-- input { 2 2 } output { true }
-- input { 2 3 } output { false }

-- ==
-- entry: literals
-- input { -1 true } output { 0 }
-- input { 97 false } output { 1 }
-- input { 5 false } output { 2 }

-- ==
-- entry: held
-- input { 2 } output { 3 }

type shape = #point | #circle f32 | #box {width: f32, height: f32} (#solid | #hollow)

def shape (i: i32) : shape =
  match i
  case 0 -> #point
  case 1 -> #circle 1
  case _ -> #box {width = 2, height = f32.i32 i} #solid

entry areas is =
  map shape is
  |> map (\s -> match s
                case #circle r -> 3 * r * r
                case #box {width, height = h} #solid -> width * h
                case _ -> 0)

entry equal i j = shape i == shape j

entry literals (i: i32) b = match (i, b) case (-1, true) -> 0 case ('a', false) -> 1 case (_, true) -> 3 case (_, false) -> 2

type^ action = #run (i32 -> i32) | #skip

entry held x = match #run (+ 1) : action case #run f -> f x case #skip -> x
