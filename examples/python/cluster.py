"""Fits the softmax regression on a Dask cluster, where each worker has some shards of the samples.

pip install scipy "dask[distributed]"
python examples/python/cluster.py [SCHEDULER]    # by default, three processes on this machine
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from distributed import Client, LocalCluster
from softmax import PROGRAM, Model, fit, samples

import arrc


def local_cluster() -> LocalCluster:
    return LocalCluster(n_workers=3, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)


def over_shards(client: Client, shards: int, size: int) -> Callable[[Model], tuple[float, Model]]:
    """The loss and its gradient, as the means of those of equal shards."""
    # The entry point travels with each task, and a worker compiles it once. Dask already fills the cores.
    step = arrc.value_and_grad(arrc.load(PROGRAM, threads=1).loss)
    # Tasks make the shards, so those of a worker that dies are made again. Scattered data would be lost.
    data = [client.submit(samples, size, seed) for seed in range(shards)]

    def on_shard(model: Model, shard: tuple[Any, Any]) -> Any:
        return step(model, *shard)

    def value_and_grad(model: Model) -> tuple[float, Model]:
        parts = client.gather([client.submit(on_shard, model, shard, pure=False) for shard in data])
        values, slopes = zip(*parts, strict=True)
        return float(np.mean(values)), {name: np.mean([own[name] for own in slopes], axis=0) for name in model}

    return value_and_grad


def main() -> None:
    with Client(sys.argv[1] if sys.argv[1:] else local_cluster()) as client:
        # The workers need the function that makes a shard.
        client.upload_file(str(PROGRAM.with_suffix(".py")))
        value_and_grad = over_shards(client, shards=6, size=10_000)
        print(f"The loss has fallen to {value_and_grad(fit(value_and_grad))[0]:.4f}")


if __name__ == "__main__":
    main()
