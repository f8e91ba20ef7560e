def first pair = let (xs, _) = pair in xs[0]

def main (scale: f32) = first ([1, 2], 3) * scale
