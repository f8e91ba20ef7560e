def main x = with_vjp f32.round (\_ adjoint -> adjoint) x
