module twice (P: {type t val x : t val add : t -> t -> t}) = {def y = P.add P.x P.x}
module m = twice {type t = i32 def x = 21i32 def add = (i32.+)}

def main x = let x = x + m.y in x
