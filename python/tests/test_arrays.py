"""Numbers and arrays, in and out."""

import array
import ctypes
import gc
import math

import numpy as np
import pytest

import arrc

TYPES = {"bool": "?", "f16": "f2", "f32": "f4", "f64": "f8"} | {
    f"{kind}{8 * size}": f"{kind}{size}" for kind in "iu" for size in (1, 2, 4, 8)
}
SOURCE = "".join(f"entry one_{name} (x: {name}) = x\nentry many_{name} (xs: []{name}) = xs\n" for name in TYPES)
SOURCE += """
entry twice (xs: [][]f32) = map (map (* 2)) xs
entry bytes (xs: []u8) = map (+ 1) xs
entry count (xs: []bool) = i64.sum (map i64.bool xs)
entry poke (xs: *[]f32) = xs with [0] = 9
entry views (xs: [][]f32) = (xs, xs[1], transpose xs)
entry same (n: i64) = let xs = iota n in (xs, xs, xs[1:])
entry constant = iota 100
entry first (xs: []f32) = xs[0]
entry ones (n: i64) = replicate n 1f32
"""


@pytest.fixture(scope="module", params=["cpu", "gpu", "interp"])
def anywhere(request):
    return arrc.compile(SOURCE, backend=request.param)


@pytest.fixture(scope="module")
def m():
    return arrc.compile(SOURCE)


@pytest.mark.parametrize("name", TYPES)
def test_every_type_keeps_its_extremes(m, name):
    dtype = np.dtype(TYPES[name])
    limits = np.finfo(dtype) if dtype.kind == "f" else None if name == "bool" else np.iinfo(dtype)
    values = np.array([limits.min, limits.max, 0, 1] if limits else [False, True], dtype)
    for given in (values, values.tolist()):
        result = m[f"many_{name}"](given)
        assert result.dtype == dtype and result.tolist() == values.tolist()
    for value in [*values, *values.tolist()]:
        result = m[f"one_{name}"](value)
        assert type(result) is dtype.type and result == value


def layouts():
    base = np.arange(48, dtype=np.float32).reshape(6, 8)
    unaligned = np.frombuffer(b"\0" + base.tobytes(), np.float32, offset=1).reshape(6, 8)
    packed = np.zeros((6, 8), [("flag", "u1"), ("x", "f4")])
    packed["x"] = base
    spread = np.broadcast_to(base[0], (5, 8))
    return [
        *[base, base.T, base[::2, 1::3], base[::-1, ::-1], base[2:4], spread, unaligned, packed["x"]],
        base.astype(">f4"),
        base[:0],
        base[:, :0],
        base[:1, :1],
        base[3:4, ::-1],
        base.view(np.matrix),
    ]


@pytest.mark.parametrize("xs", layouts())
def test_any_layout(anywhere, xs):
    result = anywhere.twice(xs)
    assert result.shape == xs.shape and (result == 2 * np.asarray(xs)).all()
    assert result.flags.c_contiguous and result.flags.writeable


@pytest.mark.parametrize("length", [1, 7, 8, 9, 4099, 70001])
def test_arrays_that_end_within_a_word(anywhere, length):
    xs = (np.arange(length + 1) % 200).astype(np.uint8)[1:]
    assert (anywhere.bytes(xs) == xs + 1).all()


def test_any_byte_but_zero_is_true(anywhere):
    assert anywhere.count(np.array([0, 1, 2, 255] * 8, np.uint8).view(bool)) == 24


class OnlyDLPack:
    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


def test_protocols(m):
    floats = [1.0, 2.0, 3.0]
    strided = np.array([1, 0, 2, 0, 3], np.float32)[::2]
    for xs in [array.array("f", floats), memoryview(strided), (ctypes.c_float * 3)(*floats), OnlyDLPack(strided)]:
        assert m.many_f32(xs).tolist() == floats
    for text in ["é!", "é!".encode(), bytearray("é!".encode())]:
        assert m.many_u8(text).tobytes() == "é!".encode()
    assert m.many_i32(range(3)).tolist() == [0, 1, 2]


def test_no_call_changes_an_argument(anywhere):
    xs = np.zeros(1000, np.float32)
    assert anywhere.poke(xs)[0] == 9 and xs[0] == 0
    kept = anywhere.poke.put("xs", xs)
    assert anywhere.poke(kept)[0] == 9 and kept.get()[0] == 0


def test_results_share_memory_with_nothing(anywhere):
    xs = np.ones((30, 30), np.float32)
    arrays = [xs, *anywhere.views(xs), *anywhere.same(50), anywhere.constant(), anywhere.constant()]
    assert not any(np.shares_memory(a, b) for n, a in enumerate(arrays) for b in arrays[:n])
    arrays[-1][:] = 0
    assert anywhere.constant().tolist() == list(range(100))
    kept = anywhere.views.keep(xs)
    xs[:] = 5
    assert all((own == 1).all() for own in kept.get())


def test_a_result_outlives_its_module():
    xs = arrc.compile("entry main (n: i64) = iota n").main(100_000)[5:]
    gc.collect()
    arrc.compile("entry main (n: i64) = replicate n 7i64").main(100_000)
    assert (xs == np.arange(5, 100_000)).all()


def test_large_arrays_are_not_copied(script):
    printed = script(f"""
        import resource, sys, numpy as np, arrc
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        m = arrc.compile({SOURCE!r}, backend="cpu")
        xs = np.ones(50_000_000, np.float32)
        start = peak()
        assert m.first(xs) == 1
        middle = peak()
        assert m.ones(len(xs)).sum(dtype=float) == len(xs)
        print(middle - start, peak() - middle)
    """)
    going_in, coming_out = map(float, printed.split())
    assert going_in < 50 and coming_out < 250


def test_conversions_that_change_nothing(m):
    assert m.one_i32(3.0) == 3 and m.one_f32(3) == 3 and m.one_u8(np.int64(255)) == 255
    assert m.one_f64(np.float32(0.1)) == float(np.float32(0.1)) and m.one_f32(np.array(2.0)) == 2
    assert m.many_i64(np.array([1, -2], np.int32)).tolist() == [1, -2]
    assert m.many_u64([2**64 - 1, 0]).tolist() == [2**64 - 1, 0]
    assert m.many_i64([2**62 + 1, 1.0]).tolist() == [2**62 + 1, 1]
    assert np.isnan(m.many_f32(np.array([np.nan, 0.5]))[0]) and m.one_f16(math.inf) == math.inf
    assert m.twice([]).shape == (0, 0) and m.twice([[], []]).shape == (2, 0)
    assert m.twice([np.ones(2, np.float32), [1, 2]]).tolist() == [[2, 2], [2, 4]]


def test_a_python_float_is_rounded_as_a_literal(m):
    assert m.one_f32(0.1) == np.float32(0.1)
    assert m.many_f32([0.1, 1e30, 1e-40]).tolist() == np.float32([0.1, 1e30, 1e-40]).tolist()


@pytest.mark.parametrize(
    ("entry", "value", "words"),
    [
        ("one_i32", 2.5, "wants i32 for argument 1 (`x`), but got 2.5, which i32 cannot hold"),
        ("one_u8", 256, "256"),
        ("one_u8", -1, "-1"),
        ("one_i64", math.nan, "nan"),
        ("one_bool", 2, "2"),
        ("one_f32", 2**24 + 1, "16777217"),
        ("one_f64", 2**53 + 1, "9007199254740993"),
        ("one_f64", 10**400, "a vast integer"),
        ("one_f32", 1e300, "1e+300"),
        ("one_f32", 1e-300, "1e-300"),
        ("one_f32", "1", "the str '1'"),
        ("one_f32", None, "None"),
        ("one_f32", 1j, "the complex 1j"),
        ("one_f32", [1.0], "the list [1.0]"),
        ("many_f32", 1.0, "wants []f32 for argument 1 (`xs`), but got the float 1.0"),
        ("many_f32", np.array([0.5, 0.1]), "an array of f64 with the shape (2,) that has 0.1"),
        ("many_f32", np.zeros((2, 2), np.float32), "an array of f32 with the shape (2, 2)"),
        ("many_f32", [0.5, 2**24 + 1], "16777217"),
        ("many_f32", [1.0, None], "None"),
        ("many_f32", [1.0, "2"], "the list"),
        ("many_f32", np.array([1j]), "complex128"),
        ("many_f32", np.ma.array([1.0, 2.0], mask=[0, 1]), "masked"),
        ("many_f64", np.array([2**53 + 1]), "9007199254740993"),
        ("many_f64", np.array([2**63 - 1]), "9223372036854775807"),
        ("many_i64", np.array([2.0**63]), "i64 cannot hold"),
        ("many_i64", np.array([2**63], np.uint64), "9223372036854775808"),
        ("many_u64", np.array([-1]), "-1"),
        ("many_i64", np.array(["2020-01-01"], "M8[D]"), "datetime64"),
        ("twice", [[1], [2, 3]], "no regular array"),
        ("twice", [np.ones(1), np.ones(2)], "rows of different shapes"),
        ("twice", [np.array([0.1])], "`xs[0]`"),
    ],
    ids=lambda own: own if isinstance(own, str) else "",
)
def test_a_conversion_that_would_change_a_value_is_refused(m, entry, value, words):
    with pytest.raises(arrc.ArgumentError) as raised:
        m[entry](value)
    assert words in str(raised.value)
