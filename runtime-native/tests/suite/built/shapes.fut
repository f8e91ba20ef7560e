-- Entry points with every kind of type, for the tests of bindings and of the server.

type extent = {width: f32, height: f32}
type shape = #circle f32 | #box extent

def area (shape: shape) : f32 =
  match shape
  case #circle radius -> 3 * radius * radius
  case #box {width, height} -> width * height

entry areas (shapes: []shape) : []f32 = map area shapes

entry largest (shapes: []shape) : shape =
  reduce (\a b -> if area a < area b then b else a) (#circle 0) shapes

entry scale [n] [m] (factor: f64) (matrix: [n][m]f64) : ([n][m]f64, i64) =
  (map (map (* factor)) matrix, n * m)

entry pick (xs: []i32) (i: i64) : i32 = xs[i]
