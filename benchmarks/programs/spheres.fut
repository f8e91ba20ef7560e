-- A ray tracer for shiny and matt spheres.
-- ==
-- compiled input { 400i64 600i64 } auto output

type vec = {x: f32, y: f32, z: f32}
type finish = #matt f32 | #mirror
type sphere = {centre: vec, radius: f32, finish: finish}

def along (p: vec) (t: f32) (d: vec) : vec = {x = p.x + t * d.x, y = p.y + t * d.y, z = p.z + t * d.z}
def dot (a: vec) (b: vec) = a.x * b.x + a.y * b.y + a.z * b.z
def unit v = along {x = 0, y = 0, z = 0} (1 / f32.sqrt (dot v v)) v

def distance origin direction (s: sphere) =
  let gap = along origin (-1) s.centre
  let b = dot gap direction
  let square = b * b - dot gap gap + s.radius ** 2
  in if square < 0 then f32.inf else let t = -b - f32.sqrt square in if t > 1e-2 then t else f32.inf

def shade (scene: []sphere) direction =
  let (_, _, light, _) =
    loop (origin, direction, light, bounces) = ({x = 0, y = 0, z = 0}, direction, 0f32, 4) while bounces > 0 do
      let (t, hit) = reduce (\a b -> if b.0 < a.0 then b else a) (f32.inf, 0) (zip (map (distance origin direction) scene) (indices scene))
      in if t == f32.inf then (origin, direction, light + 0.3, 0) else
         let point = along origin t direction
         let normal = unit (along point (-1) scene[hit].centre)
         in match scene[hit].finish
            case #matt albedo -> (point, direction, light + albedo * f32.max 0 normal.y, 0)
            case #mirror -> (point, along direction (-2 * dot direction normal) normal, light + 0.05, bounces - 1)
  in light

def main h w =
  let ball i : sphere =
    let k = f32.i64 i
    in {centre = {x = 6 * f32.sin k, y = 4 * f32.cos (3 * k), z = 12 + k % 7}, radius = 0.9, finish = if i % 3 == 0 then #mirror else #matt 0.8}
  let scene = tabulate 60 ball
  let pixel i j = shade scene (unit {x = f32.i64 (j - w / 2) / f32.i64 w, y = f32.i64 (h / 2 - i) / f32.i64 w, z = 0.8})
  in f32.sum (flatten (tabulate_2d h w pixel)) / f32.i64 (h * w)
