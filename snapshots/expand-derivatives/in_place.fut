def main (xs: [8]f32) = vjp (\xs -> loop ys = copy xs for i < 8 do ys with [i] = f32.sin ys[i]) xs xs
