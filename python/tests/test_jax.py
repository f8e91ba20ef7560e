import jax
import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import arrc

SOURCE = """
entry layer [n][m] (p: {w: [m][n]f32, b: [m]f32}) (x: [n]f32) (k: i64) =
  let ys = map2 (\\row b -> f32.tanh (f32.sum (map2 (*) row x) + b)) p.w p.b
  in {ys, picked = ys[k] ** 2, k = k + 1}
entry chain (layers: []{w: f32, b: f32}) (x: f32) = loop x for l in layers do l.w * x + l.b
entry steps [n] (xs: [n]f32) = map2 (-) xs[1:] (xs[:n - 1] :> [n - 1]f32)
entry powers (n: i64) (x: f32) = tabulate n (\\i -> x ** f32.i64 i)
entry wide (x: f64) = x * x
entry large (x: i32) = i64.i32 x << 40
"""
P = {"w": jnp.array([[0.1, -0.2, 0.3], [0.5, 0.4, -0.6]]), "b": jnp.array([0.1, -0.3])}
X = jnp.array([1.0, 2.0, -0.5])


@pytest.fixture(scope="module")
def m():
    return arrc.compile(SOURCE)


def reference(p, x, k):
    ys = jnp.tanh(p["w"] @ x + p["b"])
    return {"ys": ys, "picked": ys[k] ** 2, "k": k + 1}


def picked(f):
    return lambda p, x, k: f(p, x, k)["picked"]


def batched(f):
    return lambda p, x, k: jax.vmap(f, (None, 1, 0))(p, jnp.stack([x, 2 * x], axis=1), jnp.array([k, 0]))


@pytest.mark.parametrize(
    "transform",
    [
        lambda f: f,
        jax.jit,
        lambda f: jax.grad(picked(f)),
        lambda f: jax.jit(jax.value_and_grad(picked(f), (0, 1))),
        batched,
        lambda f: jax.jit(batched(jax.grad(picked(f)))),
        lambda f: jax.grad(lambda *own: batched(picked(f))(*own).sum()),
        lambda f: jax.jacfwd(lambda *own: f(*own)["ys"], 1),
        lambda f: jax.hessian(picked(f), 1),
        lambda f: jax.grad(lambda *own: jax.grad(jax.checkpoint(picked(f)), 1)(*own).sum()),
    ],
)
def test_it_transforms_as_jaxs_own_operations_do(m, transform):
    ours, theirs = (transform(f)(P, X, 1) for f in [arrc.jax.function(m.layer), reference])
    jax.tree.map(lambda a, b: assert_allclose(a, b, rtol=1e-4, atol=1e-6), ours, theirs)


def test_a_list_of_layers(m):
    slopes = jax.jit(jax.grad(arrc.jax.function(m.chain)))([{"w": 2.0, "b": 1.0}, {"w": 3.0, "b": 0.0}], -5.0)
    assert slopes == [{"w": -15, "b": 3}, {"w": -9, "b": 1}]


def test_shapes_that_the_type_does_not_tell(m):
    steps = arrc.jax.function(m.steps)
    assert jax.grad(lambda xs: steps(xs).sum())(X).tolist() == [-1, 0, 1]
    with pytest.raises(arrc.ArgumentError, match="its `shapes`"):
        jax.jit(steps)(X)
    assert jax.jit(arrc.jax.function(m.steps, shapes=lambda xs: [(len(xs) - 1,)]))(X).tolist() == [1, -2.5]
    with pytest.raises(arrc.ArgumentError, match="but `shapes` said"):
        arrc.jax.function(m.steps, shapes=lambda xs: [xs.shape])(X)
    assert jax.jit(arrc.jax.function(m.powers), static_argnums=0)(3, 2.0).tolist() == [1, 2, 4]


def test_nothing_is_narrowed_in_silence(m):
    with pytest.raises(arrc.ArgumentError, match="jax_enable_x64"):
        arrc.jax.function(m.wide)(0.1)
    with pytest.raises(arrc.ArgumentError, match="does not fit int32"):
        arrc.jax.function(m.large)(1)
    with jax.enable_x64():
        assert jax.jit(jax.grad(arrc.jax.function(m.wide)))(0.1) == 0.2
        assert jax.jit(arrc.jax.function(m.large))(1) == 2**40


def test_a_failure_under_jit_shows_the_source(m):
    with pytest.raises(Exception, match=r"ys\[k\]"):
        jax.block_until_ready(jax.jit(arrc.jax.function(m.layer))(P, X, 5))


def test_a_plain_call_takes_arrays_but_no_tracers(m):
    assert isinstance(m.steps(X), np.ndarray) and m.steps(X.astype(jnp.bfloat16)).tolist() == [1, -2.5]
    with pytest.raises(arrc.ArgumentError, match=r"arrc\.jax\.function"):
        jax.jit(m.steps)(X)
