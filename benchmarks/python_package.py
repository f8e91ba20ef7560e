"""Times the Python package beside JAX and NumPy, each with a thread for each core: `cargo xtask bench python`."""

import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import minilm
import minilm_numpy
import numpy as np
import softmax

import arrc

ROUNDS = 9


def compare(task: str, peer: str, ours: Callable[[], Any], theirs: Callable[[], Any]) -> None:
    """Prints the medians of rounds that take turns, and the median and the worst of the rounds' ratios."""

    def warmed(work: Callable[[], Any]) -> int:
        work()
        return max(3, min(5000, int(0.1 / timeit.timeit(work, number=1))))

    def seconds(work: Callable[[], Any], count: int) -> float:
        # Each library's threads spin for a while after its last call.
        time.sleep(0.2)
        work()
        return timeit.timeit(work, number=count) / count

    counts = warmed(ours), warmed(theirs)
    rounds = [(seconds(ours, counts[0]), seconds(theirs, counts[1])) for _ in range(ROUNDS)]
    own, other = (1e3 * statistics.median(column) for column in zip(*rounds, strict=True))
    ratios = [a / b for a, b in rounds]
    print(f"{task:44} {own:9.4f} {other:9.4f} {statistics.median(ratios):6.2f} {max(ratios):6.2f}  {peer}", flush=True)


def small_calls() -> None:
    small = arrc.compile("""
        entry line (a: f64) (x: f64) (b: f64) = a * x + b
        entry lines (a: f64) (xs: []f64) (b: f64) = map (\\x -> a * x + b) xs
    """)
    jitted = jax.jit(lambda a, x, b: a * x + b)
    for task, entry, x in [("three numbers", small.line, 3.0), ("a vector of four", small.lines, np.arange(4.0))]:
        assert np.array_equal(entry(2.0, x, 1.0), jitted(2.0, x, 1.0))
        compare(
            f"A call on {task}",
            "a jitted JAX call",
            lambda entry=entry, x=x: entry(2.0, x, 1.0),  # type: ignore[misc]
            lambda x=x: jitted(2.0, x, 1.0).block_until_ready(),  # type: ignore[misc]
        )


def large_arrays() -> None:
    large = arrc.compile("entry last_of (xs: []f32) = last xs\nentry ones (n: i64) = replicate n 1f32")
    xs = np.ones(25_000_000, np.float32)
    spare = xs.copy()
    compare("Passing 100 MB in", "one copy of it", lambda: large.last_of(xs), lambda: np.copyto(spare, xs))
    peer = "making it, and leaving it inside"
    compare("Making 100 MB, and passing it out", peer, lambda: large.ones(len(xs)), lambda: large.ones.keep(len(xs)))


def regression() -> None:
    def loss(model: Any, X: Any, y: Any) -> Any:
        scores = X @ model["w"].T + model["b"]
        return jnp.mean(jax.nn.logsumexp(scores, axis=1) - jnp.take_along_axis(scores, y[:, None], axis=1)[:, 0])

    X, y = softmax.samples(1797)
    step, jitted = arrc.value_and_grad(arrc.load(softmax.PROGRAM).loss), jax.jit(jax.value_and_grad(loss))
    held = jnp.asarray(X), jnp.asarray(y)

    def ours(model: softmax.Model) -> Any:
        return step(model, X, y)

    def theirs(model: softmax.Model) -> Any:
        return jax.block_until_ready(jitted(model, *held))

    model = softmax.fit(ours)
    np.testing.assert_allclose(model["w"], softmax.fit(theirs)["w"], atol=1e-6)
    compare("Softmax regression, value and gradient", "JAX", lambda: ours(model), lambda: theirs(model))
    compare("The same, in 30 steps of SciPy's L-BFGS", "JAX", lambda: softmax.fit(ours), lambda: softmax.fit(theirs))


def encoder() -> None:
    weights = minilm_numpy.random_weights(words=30522, positions=512, width=384, layers=6)
    tokens = np.random.default_rng(0).integers(30522, size=128)
    embed = arrc.load(minilm.PROGRAM).embed
    model = embed.put("model", weights)
    np.testing.assert_allclose(embed(model, 12, tokens), minilm_numpy.embed(weights, 12, tokens), atol=1e-5)
    compare(
        "MiniLM's six layers on 128 tokens",
        "NumPy",
        lambda: embed(model, 12, tokens),
        lambda: minilm_numpy.embed(weights, 12, tokens),
    )


if __name__ == "__main__":
    jax.config.update("jax_enable_x64", True)
    print(f"{'':44} {'arrc ms':>9} {'peer ms':>9} {'ratio':>6} {'worst':>6}  peer")
    small_calls()
    large_arrays()
    regression()
    encoder()
