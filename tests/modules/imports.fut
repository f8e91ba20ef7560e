-- A package's files import each other by relative paths, and one file has one meaning however it is reached.
-- ==
-- input { 3f32 } output { 20f32 }

import "lib/example.org/shapes/area"
module units = import "./lib/example.org/../example.org/shapes/units"
module maths = import "/prelude/math"

def main (side: units.length) = maths.f32.max 0 (square side + units.scale)
