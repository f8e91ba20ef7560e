def main (xs: [8]f32) = vjp (\xs -> f32.sum (map f32.sin xs)) xs 1
