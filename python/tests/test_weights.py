"""Files of weights, beside the safetensors package's own reader and writer."""

import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
import safetensors.numpy
import safetensors.torch
import torch

import arrc

TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
ARRAYS = {code: np.arange(6).reshape(2, 3).astype(code) for code in TYPES}
ARRAYS |= {"scalar": np.array(1.5), "empty": np.zeros((0, 3), np.float32), "ünï.code": np.ones(1)}


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        np.testing.assert_array_equal(found[name], array, strict=True)


def test_others_read_what_it_writes(tmp_path):
    for name, read in [("w.safetensors", safetensors.numpy.load_file), ("w.npz", np.load)]:
        arrc.save_weights(tmp_path / name, ARRAYS)
        assert_same(dict(read(tmp_path / name)), ARRAYS)


def test_it_reads_what_others_write(tmp_path):
    safetensors.numpy.save_file(ARRAYS, tmp_path / "w.safetensors", metadata={"format": "np"})
    np.savez_compressed(tmp_path / "w.npz", **ARRAYS)
    for name in ["w.safetensors", "w.npz"]:
        assert_same(arrc.load_weights(tmp_path / name), ARRAYS)


def test_bf16_widens(tmp_path):
    halves = torch.tensor([1.5, -3e38, 1e-39, float("inf")], dtype=torch.bfloat16)
    safetensors.torch.save_file({"x": halves}, tmp_path / "w.safetensors")
    assert_same(arrc.load_weights(tmp_path / "w.safetensors"), {"x": halves.float().numpy()})


@dataclass
class Layer:
    w: np.ndarray
    b: float


def test_nested_values_go_through_python_and_the_command(tmp_path):
    (tmp_path / "p.fut").write_text("def main (net: {layers: []{w: [][]f32, b: f32}}) = net")
    w = np.arange(6, dtype=">f4").reshape(3, 2).T
    for kind in ["safetensors", "npz"]:
        arrc.save_weights(tmp_path / f"in.{kind}", {"layers": [Layer(w, 1), Layer(2 * w, 2)]})
        command = [sys.executable, "-m", "arrc", "run", "p.fut", f"in.{kind}", "-o", f"out.{kind}"]
        subprocess.run(command, cwd=tmp_path, check=True)
        for name in ["in", "out"]:
            layers = arrc.load(tmp_path / "p.fut").main(arrc.load_weights(tmp_path / f"{name}.{kind}"))["layers"]
            assert (layers["w"] == [w, 2 * w]).all() and layers["b"].tolist() == [1, 2]


def test_a_refusal_loses_nothing(tmp_path):
    path = tmp_path / "w.safetensors"
    arrc.save_weights(path, {"x": [1, 2]})
    for weights in [{"a": "text"}, {"a": {"b": 1}, "a.b": 2}, np.ones(2), {"__metadata__": 1}, {"a": [[1], [1, 2]]}]:
        with pytest.raises(arrc.Error):
            arrc.save_weights(path, weights)
    assert arrc.load_weights(path)["x"].tolist() == [1, 2]
    with pytest.raises(arrc.Error, match=r"only `\.safetensors` and `\.npz`"):
        arrc.save_weights(tmp_path / "w.pt", {"x": 1})
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(arrc.Error, match="not a whole"):
        arrc.load_weights(path)
