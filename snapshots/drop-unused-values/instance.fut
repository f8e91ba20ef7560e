module multiples (P: {val x : i32}) = {def double = P.x * 2 def triple = P.x * 3}
module m = multiples {def x = 7i32}

def main = m.double
