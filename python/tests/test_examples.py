"""The examples, and the Python in the README and the manual."""

import os
import re
import signal

import cluster
import minilm
import minilm_numpy
import numpy as np
import pytest
import softmax
from distributed import Client

import arrc


def test_the_regression_learns(capsys):
    softmax.main()
    assert int(capsys.readouterr().out.partition("%")[0]) > 60


def test_the_encoder_agrees_with_numpy(tmp_path):
    weights = minilm_numpy.random_weights(words=50, positions=40, width=24, layers=11)
    arrc.save_weights(tmp_path / "model.safetensors", weights)
    embed = minilm.encoder(tmp_path / "model.safetensors", heads=3)
    for count in [1, 7, 40]:
        tokens = np.random.default_rng(count).integers(50, size=count)
        np.testing.assert_allclose(embed(tokens.tolist()), minilm_numpy.embed(weights, 3, tokens), atol=1e-5)


def test_a_cluster_fits_the_same_model_though_a_worker_is_killed():
    X, y = map(np.concatenate, zip(*(softmax.samples(500, seed) for seed in range(6)), strict=True))
    step = arrc.value_and_grad(arrc.load(softmax.PROGRAM).loss)
    expected = softmax.fit(lambda model: step(model, X, y), steps=6)
    with cluster.local_cluster() as processes, Client(processes) as client:
        value_and_grad, calls = cluster.over_shards(client, shards=6, size=500), []

        def with_a_death(model):
            calls.append(model)
            if len(calls) == 3:
                holder = next(own[0] for key, own in client.who_has().items() if str(key).startswith("samples"))
                os.kill(client.run(os.getpid)[holder], signal.SIGKILL)
            return value_and_grad(model)

        before = set(client.run(os.getpid).values())
        found = softmax.fit(with_a_death, steps=6)
        assert len(calls) > 3 and len(before) == 3 and len(before - set(client.run(os.getpid).values())) == 1
    for name in expected:
        np.testing.assert_allclose(found[name], expected[name], atol=1e-9)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_manuals_python_prints_what_its_comments_say(root, script, tmp_path, page):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (root / page).read_text(), re.MULTILINE | re.DOTALL)
    for kind, text in blocks:
        if kind == "futhark" and (named := re.match(r"-- (\w+\.fut)\n", text)):
            (tmp_path / named[1]).write_text(text)
    code = "\n".join(text for kind, text in blocks if kind == "python")
    promised = re.findall(r"^print\(.*\)  # (.*)$", code, re.MULTILINE)
    assert promised and script(code).splitlines() == promised
