-- Modules that take and contain modules, refined through paths, with constants in their sizes.
-- ==
-- entry: draws
-- input { 3i64 } output { [2u32, 11u32, 4u32] }

-- ==
-- entry: shuffled
-- input { 1u32 } output { 12u32 }

-- ==
-- entry: scaled
-- input { 1u32 } output { 1.375f32 }

module type engine = {
  type state
  module word: integral
  val seed [n] : [n]u32 -> state
  val split : (n: i64) -> state -> [n]state
  val next : state -> (state, word.t)
  val max : word.t
}

module congruential (W: integral) (P: {val a : W.t val c : W.t val m : W.t}) : engine with word.t = W.t = {
  type state = W.t
  module word = W
  def next (x: state) = let y = (P.a W.* x W.+ P.c) W.%% P.m in (y, y)
  def seed [n] (words: [n]u32) = loop total = W.i32 0 for word in words do W.(total + u32 word)
  def split n (x: state) = map (\i -> x W.+ W.i64 (i * 5)) (iota n)
  def max = P.m
}

module buffered (K: {val k : i64}) (E: engine) : engine with word.t = E.word.t = {
  type state = (E.state, [K.k]E.word.t)
  module word = E.word

  def fill (state: E.state) : state =
    loop (state, table) = (state, replicate K.k (word.i32 0)) for i < K.k do
      let (state, x) = E.next state
      in (state, table with [i] = x)

  def seed words = fill (E.seed words)
  def split n ((state, _): state) = map fill (E.split n state)

  def next ((state, table): state) =
    let (state, x) = E.next state
    let i = word.to_i64 x % K.k
    in ((state, copy table with [i] = x), table[i])

  def max = E.max
}

module type distribution = {
  module engine: engine
  module number: numeric
  type parameters
  val draw : parameters -> engine.state -> (engine.state, number.t)
}

module uniform (R: real) (E: engine)
  : distribution with number.t = R.t with engine.state = E.state with parameters = (R.t, R.t) = {
  module engine = E
  module number = R
  type parameters = (R.t, R.t)
  def real x = R.i64 (E.word.to_i64 x)
  def draw ((low, high): parameters) state =
    let (state, x) = E.next state
    in (state, R.(low + (high - low) * real x / real E.max))
}

module small = congruential u32 {def a = 5u32 def c = 1u32 def m = 16u32}
module table = buffered {def k = 1i64 + 1} small
module unit = uniform f32 small

entry draws n = small.split n (small.seed [5, 8]) |> map small.next |> map (.1)
entry shuffled x = let states = table.split 2 (table.seed [x]) in (table.next states[0]).1
entry scaled x = (unit.draw (1, 2) (small.seed [x])).1
