-- A BERT encoder, which turns the tokens of a sentence into one vector. minilm.py runs it.
-- The records mirror the names in a BERT checkpoint, such as `encoder.layer.0.attention.self.query.weight`.

type linear [inputs] [outputs] = {weight: [outputs][inputs]f32, bias: [outputs]f32}
type norm [d] = {weight: [d]f32, bias: [d]f32}
type table [rows] [d] = {weight: [rows][d]f32}
type residual [inputs] [d] = {dense: linear [inputs] [d], LayerNorm: norm [d]}
type projections [d] = {query: linear [d] [d], key: linear [d] [d], value: linear [d] [d]}

type layer [d] [wide] =
  { attention: {self: projections [d], output: residual [d] [d]}
  , intermediate: {dense: linear [d] [wide]}
  , output: residual [wide] [d]
  }

type embeddings [words] [positions] [kinds] [d] =
  { word_embeddings: table [words] [d]
  , position_embeddings: table [positions] [d]
  , token_type_embeddings: table [kinds] [d]
  , LayerNorm: norm [d]
  }

def dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)

def mean [n] (xs: [n]f32) = f32.sum xs / f32.i64 n

def linear [n] [m] (p: linear [n] [m]) (x: [n]f32) : [m]f32 = map2 (\row b -> dot row x + b) p.weight p.bias

def normalise [d] (p: norm [d]) (x: [d]f32) : [d]f32 =
  let centre = mean x
  let spread = f32.sqrt (mean (map (\v -> (v - centre) * (v - centre)) x) + 1e-12)
  in map3 (\v w b -> (v - centre) / spread * w + b) x p.weight p.bias

def softmax [n] (xs: [n]f32) : [n]f32 =
  let top = f32.maximum xs
  let weights = map (\x -> f32.exp (x - top)) xs
  let total = f32.sum weights
  in map (/ total) weights

def gelu (x: f32) = 0.5 * x * (1 + f32.erf (x / f32.sqrt 2))

def attend [t] [size] (queries: [t][size]f32) (keys: [t][size]f32) (values: [t][size]f32) : [t][size]f32 =
  let attention query = softmax (map (\key -> dot query key / f32.sqrt (f32.i64 size)) keys)
  in map (\query -> map (dot (attention query)) (transpose values)) queries

def self_attention [t] [d] (heads: i64) (p: projections [d]) (xs: [t][d]f32) : [t][d]f32 =
  let size = d / heads
  let by_head projection = transpose (map (\x -> unflatten (linear projection x :> [heads * size]f32)) xs)
  let attended = map3 attend (by_head p.query) (by_head p.key) (by_head p.value)
  in map (\token -> flatten token :> [d]f32) (transpose attended)

def add_and_normalise [n] [d] (p: residual [n] [d]) (x: [d]f32) (change: [n]f32) : [d]f32 =
  normalise p.LayerNorm (map2 (+) x (linear p.dense change))

def layer [t] [d] [wide] (heads: i64) (p: layer [d] [wide]) (xs: [t][d]f32) : [t][d]f32 =
  let xs = map2 (add_and_normalise p.attention.output) xs (self_attention heads p.attention.self xs)
  in map (\x -> add_and_normalise p.output x (map gelu (linear p.intermediate.dense x))) xs

-- | The sentence's embedding: the mean of its tokens' vectors, at length 1.
entry embed [words] [positions] [kinds] [d] [wide] [layers] [t]
            (model: {embeddings: embeddings [words] [positions] [kinds] [d], encoder: {layer: [layers](layer [d] [wide])}})
            (heads: i64)
            (tokens: [t]i64) : [d]f32 =
  let e = model.embeddings
  let start position token =
    map3 (\a b c -> a + b + c)
         e.word_embeddings.weight[token]
         e.position_embeddings.weight[position]
         e.token_type_embeddings.weight[0]
    |> normalise e.LayerNorm
  let xs = loop xs = map2 start (iota t) tokens for p in model.encoder.layer do layer heads p xs
  let pooled = map mean (transpose xs)
  in map (/ f32.sqrt (dot pooled pooled)) pooled
