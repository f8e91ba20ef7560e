-- Sum types, records, a random number engine and a tree walk, all inside one kernel.
-- ==
-- input { 12i64 16i64 } auto output

module type engine = {
  type state
  val seed [n] : [n]i32 -> state
  val next : state -> (state, u32)
}

module congruential (P: {val multiplier : u64 val increment : u64}) : engine = {
  type state = {word: u64}
  def next ({word}: state) = ({word = word * P.multiplier + P.increment}, u32.u64 (((word >> 18) ^ word) >> 27))
  def seed xs = loop state = {word = 1} for x in xs do (next {word = state.word + u64.i32 x}).0
}

module uniform (R: real) (E: engine) = {
  def between (low: R.t, high: R.t) state =
    let (state, x) = E.next state
    in (state, R.(low + (high - low) * u32 x / u32 0xffffffff))
}

module random = congruential {def multiplier = 6364136223846793005u64 def increment = 11u64}
module draw = uniform f32 random

module vec = {
  type t = {x: f32, y: f32, z: f32}
  def zip_with f (a: t) (b: t) : t = {x = f a.x b.x, y = f a.y b.y, z = f a.z b.z}
  def dot a b = let {x, y, z} = zip_with (*) a b in x + y + z
  def scale s a = zip_with (\x _ -> s * x) a a
  def unit a = scale (f32.rsqrt (dot a a)) a
  def (+) = zip_with (f32.+)
  def (-) = zip_with (f32.-)
}

def at x y z : vec.t = {x, y, z}

type material = #matte {albedo: f32} | #mirror | #lamp f32
type sphere = {centre: vec.t, radius: f32, material: material}
type option 'a = #none | #some a
type node = #leaf i32 | #fork i32 i32

def spheres : []sphere =
  [ {centre = at 0 (-100.5) 2, radius = 100, material = #matte {albedo = 0.6}}
  , {centre = at (-0.6) 0 2, radius = 0.5, material = #mirror}
  , {centre = at 0.6 0 2, radius = 0.5, material = #lamp 3}
  ]

def tree : []node = [#fork 1 2, #leaf 0, #fork 3 4, #leaf 1, #leaf 2]

def distance (s: sphere) origin direction : option f32 =
  let offset = origin vec.- s.centre
  let b = vec.dot offset direction
  let square = b * b - vec.dot offset offset + s.radius ** 2
  in if square > 0 && -b - f32.sqrt square > 0.01 then #some (-b - f32.sqrt square) else #none

def nearest origin direction : option (f32, sphere) =
  let (best, _, _) =
    loop (best, stack, depth) = (#none : option (f32, sphere), replicate 8 0i32, 1) while depth > 0 do
      match tree[stack[depth - 1]]
      case #fork left right -> (best, stack with [depth - 1] = left with [depth] = right, depth + 1)
      case #leaf i ->
        let closer =
          match (distance spheres[i] origin direction, best)
          case (#some t, #some (u, _)) -> if t < u then #some (t, spheres[i]) else best
          case (#some t, #none) -> #some (t, spheres[i])
          case _ -> best
        in (closer, stack, depth - 1)
  in best

def shade state direction : f32 =
  let (_, _, _, _, light, _) =
    loop (state, origin, direction, weight, light, left) = (state, at 0 0 0, direction, 1, 0, 3i32) while left > 0 do
      match nearest origin direction
      case #none -> (state, origin, direction, weight, light + weight / 2, 0)
      case #some (t, s) ->
        let point = vec.(origin + scale t direction)
        let normal = vec.(unit (point - s.centre))
        in match s.material
           case #lamp power -> (state, point, direction, weight, light + weight * power, 0)
           case #mirror -> (state, point, vec.(direction - scale (2 * dot direction normal) normal), weight, light, left - 1)
           case #matte {albedo} ->
             let (state, x) = draw.between (-0.5, 0.5) state
             in (state, point, vec.(unit (normal + at x 0 0)), weight * albedo, light, left - 1)
  in light

def main height width =
  tabulate_2d height width (\row column ->
    let direction = at (f32.i64 column / f32.i64 width - 0.49) (0.51 - f32.i64 row / f32.i64 height) 1
    in shade (random.seed [i32.i64 row, i32.i64 column]) (vec.unit direction))
