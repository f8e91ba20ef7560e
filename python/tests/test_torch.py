import pickle

import numpy as np
import pytest
import torch

import arrc

SOURCE = """
entry layer [n][m] (p: {w: [m][n]f64, b: [m]f64}) (x: [n]f64) (k: i64) =
  let ys = map2 (\\row b -> f64.tanh (f64.sum (map2 (*) row x) + b)) p.w p.b
  in {ys, picked = ys[k] ** 2, k = k + 1}
entry chain (layers: []{w: f32, b: f32}) (x: f32) = loop x for l in layers do l.w * x + l.b
entry positive (xs: []f64) = map (** 2) (filter (> 0) xs)
entry total (xs: []f32) = f32.sum xs
entry tagged (x: f32) : #some f32 | #none = #some x
"""


@pytest.fixture(scope="module")
def m():
    return arrc.compile(SOURCE)


def tensors():
    generator = torch.Generator().manual_seed(0)
    shapes = [(2, 3), (2,), (3,)]
    return [torch.randn(shape, dtype=torch.float64, generator=generator, requires_grad=True) for shape in shapes]


def test_gradcheck_in_both_modes_and_twice(m):
    layer = arrc.torch.function(m.layer)

    def both(w, b, x):
        result = layer({"w": w, "b": b}, x, k=torch.tensor(1))
        assert result["k"] == 2 and not result["k"].requires_grad
        return result["ys"], result["picked"]

    assert torch.autograd.gradcheck(both, tensors(), check_forward_ad=True)
    assert torch.autograd.gradgradcheck(lambda *own: both(*own)[1], tensors())
    assert torch.autograd.gradcheck(arrc.torch.function(m.positive), tensors()[2:])


def test_it_agrees_with_torchs_own_operations(m):
    w, b, x = tensors()
    ours = arrc.torch.function(m.layer)({"w": w.T.contiguous().T, "b": b}, x.detach().numpy(), 0)["ys"]
    theirs = torch.tanh(w @ x + b)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours.sum(), [w, b]), torch.autograd.grad(theirs.sum(), [w, b]))


def test_a_modules_parameters_fill_an_array_of_records(m):
    def layer(w, b):
        return torch.nn.ParameterDict({"w": torch.tensor(w), "b": torch.tensor(b)})

    model = torch.nn.ModuleList([layer(2.0, 1.0), layer(3.0, 0.0)])
    chain = pickle.loads(pickle.dumps(arrc.torch.function(m.chain)))
    chain(dict(model.named_parameters()), -5).backward()
    slopes = {name: own.grad.item() for name, own in model.named_parameters()}
    assert slopes == {"0.w": -15, "0.b": 3, "1.w": -9, "1.b": 1}
    assert m.chain(model.state_dict(), -5) == -27


def test_functional_transforms(m):
    w, b, x = (own.detach() for own in tensors())
    layer = arrc.torch.function(m.layer)
    ours, theirs = (lambda x: layer({"w": w, "b": b}, x, 0)["ys"]), (lambda x: torch.tanh(w @ x + b))
    for transform in [torch.func.jacrev, torch.func.jacfwd]:
        torch.testing.assert_close(transform(ours)(x), transform(theirs)(x))
    torch.testing.assert_close(torch.vmap(ours)(w), torch.vmap(theirs)(w))


def test_widths(m):
    total = arrc.torch.function(m.total)
    halves = torch.ones(3, dtype=torch.bfloat16, requires_grad=True)
    total(halves).backward()
    assert halves.grad.tolist() == [1, 1, 1] and total(torch.arange(4)) == total([1, torch.tensor(5)]) == 6
    with pytest.raises(arrc.ArgumentError, match=r"\.to\(torch\.float32\)"):
        total(torch.ones(3, dtype=torch.float64))
    with pytest.raises(arrc.ArgumentError, match="16777217"):
        total(torch.tensor([2**24 + 1]))
    with pytest.raises(arrc.ArgumentError, match="only tensors"):
        arrc.torch.function(m.tagged)


def test_a_plain_call_takes_tensors_but_drops_no_gradient(m):
    assert m.total(torch.arange(6.0)[::2]) == 6 and isinstance(m.total(torch.ones(1)), np.float32)
    with pytest.raises(arrc.ArgumentError, match=r"arrc\.torch\.function"):
        m.total(torch.ones(2, requires_grad=True))
