-- Bodies that attract each other: a sequential loop over time, around a parallel
-- sum over all pairs. A disc collapses and rebounds; this gives its mean radius.
--
--     arrc run examples/nbody.fut 200 60
--
-- ==
-- input { 30 10 } auto output

type point = {x: f32, y: f32}

def plus (a: point) (b: point) = {x = a.x + b.x, y = a.y + b.y}
def times (k: f32) (a: point) = {x = k * a.x, y = k * a.y}

def pull (on: point) (from: point) : point =
  let gap = plus from (times (-1) on)
  let softened = gap.x ** 2 + gap.y ** 2 + 0.1
  in times (1 / (softened * f32.sqrt softened)) gap

def main (n: i64) (steps: i64) : [steps]f32 =
  let (dt, mass) = (0.05, 1 / f32.i64 n)
  let sunflower (i: f32) =
    times (f32.sqrt (i * mass)) {x = f32.cos (2.4 * i), y = f32.sin (2.4 * i)}
  let start = (map (f32.i64 >-> sunflower) (iota n), replicate n {x = 0, y = 0})
  let (_, radii) =
    loop ((places, speeds), radii) = (start, replicate steps 0) for step < steps do
      let force p = reduce_comm plus {x = 0, y = 0} (map (pull p) places)
      let speeds = map2 (\v p -> plus v (times (dt * mass) (force p))) speeds places
      let places = map2 (\p v -> plus p (times dt v)) places speeds
      let radius = mass * f32.sum (map (\p -> f32.hypot p.x p.y) places)
      in ((places, speeds), radii with [step] = radius)
  in radii
