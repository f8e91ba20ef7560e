"""Records, tuples, sums, abstract types and handles."""

import pickle
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import arrc
from arrc import Tagged

SOURCE = """
type point = {x: f32, y: f32}
type shape [n] = #none | #circle f32 | #path ([n]point) bool
module counter : {type t val start : t val bump : t -> t val read : t -> i64} = {
  type t = (i64, [2]i64)
  def start = (0i64, [1i64, 2])
  def bump (n, xs: [2]i64) = (n + 1i64, map (* 2) xs)
  def read (n, xs: [2]i64) = n + xs[1]
}
entry swap (p: point) = ({x = p.y, y = p.x}, (p.x, ()))
entry points (ps: []point) = ps
entry pairs (ps: [](i32, i32)) = ps
entry layers [n][m] (net: {layers: [n]{w: [m]f32, b: f32}, bias: [m]f32}) =
  map (\\l -> f32.sum (map2 (*) l.w net.bias) + l.b) net.layers
entry shape [n] (s: shape [n]) (_: [n]i32) = s
entry shapes [n] (ss: [](shape [n])) = ss
entry start () = counter.start
entry bump (c: counter.t) = (counter.bump c, counter.read c)
entry total (cs: []counter.t) = i64.sum (map counter.read cs)
entry maybe (c: counter.t) : #some counter.t | #none = #some c
entry step (state: {xs: []f32, n: i32}) = {xs = map (+ 1) state.xs, n = state.n + 1}
entry squares (xs: []f32) = f32.sum (map (** 2) xs)
"""


@pytest.fixture(scope="module", params=["cpu", "gpu"])
def m(request):
    return arrc.compile(SOURCE, backend=request.param)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    label: str = "left out"


class NamedPoint(NamedTuple):
    y: float
    x: float


def plain(value):
    if isinstance(value, dict):
        return {name: plain(own) for name, own in value.items()}
    if isinstance(value, Tagged):
        return Tagged(value.tag, *plain(value.payload))
    return type(value)(map(plain, value)) if isinstance(value, (tuple, list)) else value.tolist()


def test_records_and_tuples(m):
    for point in [{"y": 2, "x": 1}, Point(1, 2), NamedPoint(x=1, y=2)]:
        assert m.swap(point) == ({"x": 2, "y": 1}, (1, ()))


def test_an_array_of_records_is_rows_or_columns(m):
    columns = {"x": [1, 3], "y": [2, 4]}
    structured = np.array([(2, 1), (4, 3)], [("y", "f4"), ("x", "f4")])
    for points in [columns, [Point(1, 2), {"x": 3, "y": 4}], structured, {"0.x": 1, "0.y": 2, "1.x": 3, "1.y": 4}]:
        assert plain(m.points(points)) == columns
    assert plain(m.points([])) == {"x": [], "y": []}
    assert plain(m.pairs([(1, 2), (3, 4)])) == plain(m.pairs(([1, 3], [2, 4]))) == ([1, 3], [2, 4])
    assert m.layers({"layers": [], "bias": [1, 2]}).shape == (0,)


def test_dotted_names_fill_records(m):
    rows = {f"layers.{n}.{name}": own for n in range(11) for name, own in [("w", [n, 1]), ("b", 1)]}
    weights = dict(sorted(rows.items())) | {"bias": [2, 3], "unused.part": [0]}
    expected = [2 * n + 4 for n in range(11)]
    assert m.layers(weights).tolist() == expected
    assert m.layers(**{f"net.{name}": own for name, own in weights.items()}).tolist() == expected
    assert m.layers({"layers.w": [[1, 1]], "layers.b": [5], "bias": [2, 3]}).tolist() == [10]


def test_sums(m):
    path = Tagged("path", {"x": [1, 2], "y": [3, 4]}, True)
    for shape in [Tagged("none"), Tagged("circle", 1.5), path]:
        assert plain(m.shape(shape, [0, 0])) == shape
    assert m.shape("none", []) == Tagged("#none")
    assert plain(m.shapes([Tagged("circle", 2), path, "none"])) == [Tagged("circle", 2), path, Tagged("none")]
    assert m.shapes(["none"]) == [Tagged("none")] and m.shapes([]) == []
    match m.shape(Tagged("circle", 1.5), []):
        case Tagged("circle", [radius]):
            assert radius == 1.5
        case other:
            pytest.fail(repr(other))


def test_a_value_of_an_abstract_type_is_a_handle(m):
    first = m.start()
    second, count = m.bump(first)
    assert (first.type, count, m.bump(second)[1], m.bump(first)[1]) == ("counter.t", 2, 5, 2)
    assert m.total([first, second]) == 7
    assert m.bump(m.maybe(second).payload[0])[1] == 5
    assert m.bump(pickle.loads(pickle.dumps(second)))[1] == 5


def test_results_stay_for_the_next_call(m):
    state = m.step.put("state", {"xs": np.zeros(5000, np.float32), "n": 0})
    for _ in range(3):
        state = m.step.keep(state)
    assert int(state["n"]) == 3 and state["xs"].shape == (5000,) and list(state) == ["n", "xs"]
    assert (np.asarray(state["xs"]) == 3).all() and state.get()["n"] == 3
    assert m.step({"xs": state["xs"], "n": state["n"]})["xs"][-1] == 4
    assert (arrc.grad(m.squares)(state["xs"]) == 6).all()
    for backend in ["cpu", "gpu"]:
        assert arrc.compile(SOURCE, backend=backend).squares(m.step.keep(state)["xs"]) == 16 * 5000
    swapped, (x, _) = m.swap.keep({"x": 1, "y": 2})
    assert swapped.get() == {"x": 2, "y": 1} and float(x) == 1


def test_a_kept_result_stays_on_the_device():
    m = arrc.compile(SOURCE, backend="gpu")
    state = m.step.keep({"xs": np.zeros(100_000, np.float32), "n": 0})
    profile = arrc.profile(m.step, m.step.keep(state))
    assert profile.launches > 0 and profile.read_back_bytes < 1000
    assert not state["xs"]._leaves[0].leaf.is_on_host


def test_handles_pass_between_programs_that_choose_their_sides(monkeypatch):
    monkeypatch.setenv("ARRC_TUNE_FOR", "gpu")
    costs = {"processor_rate": 8, "device_thread_rate": 1000, "launch_microseconds": 1, "read_back_microseconds": 1}
    m = arrc.compile(SOURCE, params={f"arrc.{name}": own for name, own in costs.items()})
    xs = m.step.keep({"xs": np.zeros(100_000, np.float32), "n": 0})["xs"]
    assert not xs._leaves[0].leaf.is_on_host
    assert (arrc.grad(m.squares)(xs) == 2).all()


@pytest.mark.parametrize(
    ("entry", "arguments", "words"),
    [
        ("swap", [{"x": 1}], "wants {x: f32, y: f32} for argument 1 (`p`), but got a record without `y`. It has `x`"),
        ("swap", [{"x": 1, "y": 2, "z": 3}], "also has `z`"),
        ("swap", [(1, 2)], "the tuple (1, 2)"),
        ("points", [[Point(1, 2), Point(1, "a")]], "wants f32 for `ps[1].y` in argument 1 (`ps`)"),
        ("points", [{"x": [1], "y": [1, 2]}], "(1,) in `x`, and (2,) in `y`"),
        ("points", [{"0.x": 1, "0.y": 1, "2.x": 1, "2.y": 1}], "without 1"),
        ("pairs", [((1, 2), (3, 4))], "Give a list of rows"),
        ("pairs", [[(1, 2, 3)]], "a tuple of 3"),
        ("layers", [{"layers": [{"w": [1], "b": 0}], "bias": [1, 2]}], "`m` is 2 by `net.bias` in argument 1"),
        ("shape", [Tagged("square", 1), []], "'square' with 1 values"),
        ("shape", [Tagged("circle"), []], "'circle' with 0 values"),
        ("shape", [1.5, []], "arrc.Tagged"),
        ("bump", [(0, [1, 2])], "abstract"),
    ],
)
def test_a_mismatch_names_its_place(m, entry, arguments, words):
    with pytest.raises(arrc.ArgumentError) as raised:
        m[entry](*arguments)
    assert words in str(raised.value)


def test_a_handle_of_another_type_is_refused(m):
    with pytest.raises(arrc.ArgumentError, match=r"but got a handle on counter\.t"):
        m.squares(m.start())
