-- A parametric module as an argument, sealed by a parametric module type, and applied in stages.
-- ==
-- input { 3 } output { 48 7 [3, 3] }

module type step = {type t val step : t -> t}
module type repeater = (S: step) -> step with t = S.t

module twice : repeater = \(S: step) -> {type t = S.t def step = S.step >-> S.step}
module nested (R: repeater) (S: step) = R (R S)
module four_times = nested twice

module doubled = four_times {type t = i32 def step (x: t) = x * 2}
module counted = four_times {type t = i32 def step (x: t) = x + 1}

module sized_by (N: {val n : i64}) = {
  module type filler = {val fill 'a : a -> [N.n]a}
  module filler : filler = {def fill x = replicate N.n x}
}

module pairs = sized_by {def n = 2i64}
module again : pairs.filler = pairs.filler

def main x = (doubled.step x, counted.step x, again.fill x)
