def twice 't (f: t -> t) (x: t) = f (f x)

def main (k: f32) (xs: []f32) = map (twice (* k)) xs
