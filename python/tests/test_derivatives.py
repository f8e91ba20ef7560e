import pickle
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

import arrc
from arrc import Tagged

SOURCE = """
entry loss [n] (p: {w: [n]f64, b: f64, steps: i32}) (xs: [n]f64) (k: i64) =
  f64.i64 k * f64.sum (map2 (\\w x -> (w * x + p.b) ** 2) p.w xs)
entry deep (layers: []{w: f64, b: f64}) (x: f64) = loop x for l in layers do l.w * x + l.b
entry scored (xs: []f64) = (f64.sum (map (** 3) xs), {count = length xs, same = xs})
entry bent [n] (xs: [n]f64) (scale: f64) = (map (\\x -> scale * f64.sin x) xs, n)
entry positive (xs: []f64) = map (** 2) (filter (> 0) xs)
entry poke (xs: *[]f64) = let ys = xs with [0] = xs[1] * xs[2] in f64.sum ys
entry area (s: #circle f64 | #square f64) = match s case #circle r -> 3 * r * r case #square a -> a * a
entry cube (x: f64) = x ** 3
entry pick (xs: []f64) (i: i64) = xs[i]
entry same (xs: []f64) = (xs, xs)
"""
W, XS = np.array([1.0, -2.0, 3.0]), np.array([0.5, 0.25, -1.0])


@pytest.fixture(scope="module")
def m():
    return arrc.compile(SOURCE)


@pytest.mark.parametrize("backend", ["cpu", "gpu", "interp"])
def test_gradients_by_any_arguments(backend):
    m = arrc.compile(SOURCE, backend=backend)
    p, errors = {"w": W, "b": 0.5, "steps": 7}, W * XS + 0.5
    value, (by_xs, by_p) = arrc.value_and_grad(m.loss, argnums=("xs", 0))(p, XS, k=2)
    assert value == pytest.approx(2 * (errors**2).sum()) and list(by_p) == list(p) and by_p["steps"] == 0
    assert_allclose(by_p["w"], 4 * errors * XS)
    assert_allclose(by_p["b"], 4 * errors.sum())
    assert_allclose(by_xs, 4 * errors * W)
    assert_allclose(arrc.grad(m.loss, -2)(p, XS, 2), by_xs)
    assert len(arrc.grad(m.loss, [1])(p, XS, 2)) == 1


@dataclass(frozen=True)
class Layer:
    w: float
    b: float

    def __post_init__(self):
        assert self.w > 0


class Named(NamedTuple):
    b: float
    w: float


def test_a_gradient_has_its_arguments_containers(m):
    slopes = arrc.grad(m.deep)
    first, second = slopes([Layer(2, 1), Named(w=3, b=0)], -5)
    assert (type(first), first.w, first.b) == (Layer, -15, 3) and second == Named(w=-9, b=1)
    assert slopes({"w": [2, 3], "b": [1, 0]}, -5)["w"].tolist() == [-15, -9]
    dotted = {"0.w": 2, "0.b": 1, "1.w": 3, "1.b": 0}
    assert slopes(dotted, -5) == {"0.w": -15, "0.b": 3, "1.w": -9, "1.b": 1}
    assert arrc.grad(m.area)(Tagged("square", 3)) == Tagged("square", 6)
    assert slopes.keep([Layer(2, 1)], 4)["w"].get().tolist() == [4]


def test_auxiliary_results(m):
    (value, aux), slopes = arrc.value_and_grad(m.scored, has_aux=True)(W)
    assert (value, aux["count"], aux["same"].tolist(), slopes.tolist()) == (20, 3, W.tolist(), [3, 12, 27])
    slopes, aux = arrc.grad(m.scored, has_aux=True)(W)
    assert (slopes.tolist(), aux["count"]) == ([3, 12, 27], 3)


def test_vjp(m):
    xs = XS.copy()
    (ys, n), pull_back = arrc.vjp(m.bent, xs, 2.0)
    xs[:] = 0
    by_xs, by_scale = pull_back((W, 0))
    assert n == 3
    assert_allclose(ys, 2 * np.sin(XS))
    assert_allclose(by_xs, 2 * W * np.cos(XS))
    assert_allclose(by_scale, W @ np.sin(XS))
    assert arrc.vjp(m.bent, XS, 2.0, argnums=1)[1]((W, 0)) == pytest.approx(by_scale)
    slopes, nothing = arrc.vjp(m.pick, W, 1)[1](5)
    assert slopes.tolist() == [0, 5, 0] and nothing is None
    assert arrc.vjp(m.positive, W)[1]([1, 10])[0].tolist() == [2, 0, 60]
    assert arrc.vjp(m.same, W)[1]((W, W))[0].tolist() == (2 * W).tolist()


def test_jvp(m):
    (_, n), (tangent, zero) = arrc.jvp(m.bent, (XS, 2.0), (W, 1.0))
    assert_allclose(tangent, 2 * W * np.cos(XS) + np.sin(XS))
    assert (n, zero) == (3, 0)
    assert_allclose(arrc.jvp(m.bent, (XS, 2.0), (1.0,), argnums="scale")[1][0], np.sin(XS))
    assert arrc.jvp(m.bent, (XS, 2.0), (None, None))[1][0].tolist() == [0, 0, 0]
    assert arrc.jvp(m.positive, (W,), ([1, 1, 1],))[1].tolist() == [2, 6]


def test_a_consumed_argument_is_spared(m):
    xs = W.copy()
    assert arrc.grad(m.poke)(xs).tolist() == [0, 4, -1] and (xs == W).all()


def test_derivatives_of_derivatives(m):
    assert arrc.grad(arrc.grad(arrc.grad(m.cube)))(5) == 6
    slopes = arrc.grad(m.loss, "xs")
    _, curvature = arrc.jvp(slopes, ({"w": W, "b": 0, "steps": 0}, XS, 1), (XS,), argnums=1)
    assert_allclose(curvature, 2 * W * W * XS)
    assert pickle.loads(pickle.dumps(arrc.value_and_grad(arrc.grad(m.cube))))(2) == (12, 12)


def test_a_derivative_fails_where_its_function_does(m):
    with pytest.raises(arrc.RunError, match=r"xs\[i\]"):
        arrc.grad(m.pick)(W, 3)
    with pytest.raises(arrc.ArgumentError, match="`n` is 3"):
        arrc.grad(m.loss)({"w": W, "b": 0, "steps": 0}, [1], 1)


def test_the_program_checks_its_seeds_too(m):
    with pytest.raises(arrc.RunError, match="A seed has the size 3, where its value has 2"):
        m.positive._interface.flat.linear("reverse", [0], [0]).run([W, W])


def test_what_has_no_derivative_is_refused(m):
    for attempt, words in [
        (lambda: arrc.grad(m.positive), r"needs one float, but `positive` gives \[\]f64. Use `vjp`"),
        (lambda: arrc.grad(m.scored), "pass has_aux=True"),
        (lambda: arrc.grad(m.cube, has_aux=True), "a pair"),
        (lambda: arrc.grad(m.loss, 2), "no float in i64"),
        (lambda: arrc.grad(m.loss, 3), "no parameter 3"),
        (lambda: arrc.grad(m.loss, (0, "p")), "each once"),
        (lambda: arrc.grad(np.sin), "takes an entry point"),
        (lambda: arrc.vjp(m.positive, W)[1](W), r"wants the shape \(2,\) for the weights, but got \(3,\)"),
        (lambda: arrc.jvp(m.positive, (W,), ([1],)), r"the tangent of argument 1"),
        (lambda: arrc.jvp(m.positive, W, W), "as tuples"),
    ]:
        with pytest.raises(arrc.ArgumentError, match=words):
            attempt()
