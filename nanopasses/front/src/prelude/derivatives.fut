-- Automatic differentiation. The functions whose names end in 2 also give the function's own result.

def jvp2 'a 'b (f: a -> b) (x: a) (tangent: a) : (b, b) = primitive.forward f x tangent
def vjp2 'a 'b (f: a -> b) (x: a) (adjoint: b) : (b, a) = primitive.reverse f x adjoint
def jvp 'a 'b (f: a -> b) (x: a) (tangent: a) : b = (jvp2 f x tangent).1
def vjp 'a 'b (f: a -> b) (x: a) (adjoint: b) : a = (vjp2 f x adjoint).1

def jmp 'a 'b [n] (f: a -> b) (x: a) (tangents: [n]a) : [n]b = map (jvp f x) tangents
def mjp 'a 'b [n] (f: a -> b) (x: a) (adjoints: [n]b) : [n]a = map (vjp f x) adjoints
def jmp2 'a 'b [n] (f: a -> b) (x: a) (tangents: [n]a) : (b, [n]b) = (f x, jmp f x tangents)
def mjp2 'a 'b [n] (f: a -> b) (x: a) (adjoints: [n]b) : (b, [n]a) = (f x, mjp f x adjoints)

def with_vjp 'a 'b (f: a -> b) (rule: b -> b -> a) (x: a) : b = primitive.custom_rule f rule x
def with_vjp_tape 'a 'b 'c (f: a -> (c, b)) (rule: (c, b) -> a) (x: a) : b =
  (with_vjp f (\(tape, _) (_, adjoint) -> rule (tape, adjoint)) x).1
