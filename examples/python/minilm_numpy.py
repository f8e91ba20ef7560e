"""The encoder of minilm.fut in NumPy, which the tests and the benchmarks hold it to."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf

Array = NDArray[Any]


def random_weights(words: int, positions: int, width: int, layers: int) -> dict[str, Array]:
    """A checkpoint with BERT's names."""
    shapes: dict[str, tuple[int, ...]] = {
        "embeddings.word_embeddings.weight": (words, width),
        "embeddings.position_embeddings.weight": (positions, width),
        "embeddings.token_type_embeddings.weight": (2, width),
    }
    parts: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (width,), "pooler.dense": (width, width)}
    for layer in range(layers):
        parts |= {
            f"encoder.layer.{layer}.{name}": shape
            for name, shape in [
                ("attention.self.query", (width, width)),
                ("attention.self.key", (width, width)),
                ("attention.self.value", (width, width)),
                ("attention.output.dense", (width, width)),
                ("attention.output.LayerNorm", (width,)),
                ("intermediate.dense", (4 * width, width)),
                ("output.dense", (width, 4 * width)),
                ("output.LayerNorm", (width,)),
            ]
        }
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(0)
    return {
        name: random.standard_normal(shape, np.float32) / math.sqrt(shape[-1]) + name.endswith("LayerNorm.weight")
        for name, shape in shapes.items()
    }


def embed(weights: dict[str, Array], heads: int, tokens: Array) -> Array:
    def linear(name: str, xs: Array) -> Any:
        return xs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalise(name: str, xs: Array) -> Any:
        centred = xs - xs.mean(-1, keepdims=True)
        spread = np.sqrt((centred * centred).mean(-1, keepdims=True) + 1e-12)
        return centred / spread * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    count = len(tokens)
    xs = weights["embeddings.word_embeddings.weight"][tokens] + weights["embeddings.position_embeddings.weight"][:count]
    xs = normalise("embeddings", xs + weights["embeddings.token_type_embeddings.weight"][0])
    for number in range(sum(name.endswith("query.weight") for name in weights)):
        layer = f"encoder.layer.{number}"
        queries, keys, values = (
            linear(f"{layer}.attention.self.{name}", xs).reshape(count, heads, -1).swapaxes(0, 1)
            for name in ["query", "key", "value"]
        )
        scores = queries @ keys.swapaxes(1, 2) / math.sqrt(keys.shape[-1])
        attention = np.exp(scores - scores.max(-1, keepdims=True))
        attended = (attention / attention.sum(-1, keepdims=True) @ values).swapaxes(0, 1).reshape(count, -1)
        xs = normalise(f"{layer}.attention.output", xs + linear(f"{layer}.attention.output.dense", attended))
        hidden = linear(f"{layer}.intermediate.dense", xs)
        hidden = 0.5 * hidden * (1 + erf(hidden / math.sqrt(2)))
        xs = normalise(f"{layer}.output", xs + linear(f"{layer}.output.dense", hidden))
    pooled = xs.mean(0)
    return np.asarray(pooled / np.linalg.norm(pooled))
