"""Fits a softmax regression with SciPy's L-BFGS. arrc differentiates the loss in softmax.fut.

pip install scipy
python examples/python/softmax.py
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import arrc

PROGRAM = Path(__file__).with_name("softmax.fut")
CLASSES, FEATURES = 10, 64

Model = dict[str, NDArray[np.float64]]


def samples(count: int, seed: int = 0) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Noisy copies of ten patterns, and which pattern each is."""
    patterns = np.random.default_rng(0).normal(size=(CLASSES, FEATURES))
    random = np.random.default_rng([1, seed])
    y = random.integers(CLASSES, size=count)
    return patterns[y] + 3 * random.normal(size=(count, FEATURES)), y


def fit(value_and_grad: Callable[[Model], tuple[Any, Any]], steps: int = 30) -> Model:
    """SciPy wants one vector, and the model's two arrays are views of it."""

    def model(vector: NDArray[np.float64]) -> Model:
        return {"w": vector[CLASSES:].reshape(CLASSES, FEATURES), "b": vector[:CLASSES]}

    def objective(vector: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        value, slopes = value_and_grad(model(vector))
        return float(value), np.concatenate([slopes["b"], np.ravel(slopes["w"])])

    start = np.zeros(CLASSES * (FEATURES + 1))
    return model(minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x)


def main() -> None:
    softmax = arrc.load(PROGRAM)
    step = arrc.value_and_grad(softmax.loss)
    X, y = samples(1797)
    model = fit(lambda model: step(model, X, y))
    X, y = samples(1000, seed=1)
    print(f"{np.mean(softmax.classify(model, X) == y):.0%} of new samples are classified rightly")


if __name__ == "__main__":
    main()
