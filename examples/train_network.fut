-- Trains a network with one hidden layer to draw a sine wave, by gradient descent.
-- Gives the loss before training, and after each fifth of the steps.
--
--     arrc run examples/train_network.fut 1000
--
-- ==
-- entry: loss_falls
-- input { 500 } output { true }

type network [h] = {input: [h]f32, bias: [h]f32, output: [h]f32}

def predict [h] (net: network [h]) (x: f32) : f32 =
  f32.sum (map3 (\w b v -> v * f32.tanh (w * x + b)) net.input net.bias net.output)

def samples : [64]f32 = tabulate 64 (\i -> f32.i64 i / 32 - 1)

def loss [h] (net: network [h]) : f32 =
  f32.sum (map (\x -> (predict net x - f32.sin (f32.pi * x)) ** 2) samples) / 64

def descend [h] (net: network [h]) : network [h] =
  let gradient = vjp loss net 1
  let step = map2 (\weight slope -> weight - 0.05 * slope)
  in {input = step net.input gradient.input, bias = step net.bias gradient.bias, output = step net.output gradient.output}

def untrained (h: i64) : network [h] =
  let scattered (size: f32) (stride: f32) = tabulate h (\i -> size * f32.sin (stride * f32.i64 (i + 1)))
  in {input = scattered 3 1.7, bias = scattered 2 2.9, output = scattered 0.1 5.3}

entry main (steps: i32) : [6]f32 =
  let start = untrained 16
  let (_, losses) =
    loop (net, losses) = (start, replicate 6 (loss start)) for fifth < 5 do
      let net = iterate (steps / 5) descend net
      in (net, losses with [fifth + 1] = loss net)
  in losses

entry loss_falls steps =
  let losses = main steps
  in all (\i -> losses[i + 1] < losses[i]) (iota 5) && losses[5] < losses[0] / 10
