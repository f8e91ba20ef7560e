"""Compares sentences by their embeddings, from all-MiniLM-L6-v2 run by minilm.fut.

pip install huggingface_hub "tokenizers>=1"
python examples/python/minilm.py "A cat sat on the mat." "The kitten lies on a rug." "Shares fell on Monday."
"""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import arrc

PROGRAM = Path(__file__).with_name("minilm.fut")


def encoder(weights: Path, heads: int) -> Callable[[Any], NDArray[np.float32]]:
    """A function from a sentence's tokens to its embedding."""
    embed = arrc.load(PROGRAM).embed
    # The layers' arrays are stacked once, here, and not in each call.
    model = embed.put("model", arrc.load_weights(weights))
    return lambda tokens: embed(model, heads, tokens)


def main() -> None:
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer, Truncation

    parser = argparse.ArgumentParser(description="Prints how like the first sentence each of the others is.")
    parser.add_argument("sentences", nargs="+")
    parser.add_argument("--model", default="sentence-transformers/all-MiniLM-L6-v2", help="a BERT's name, or a folder")
    options = parser.parse_args()

    def file(name: str) -> Path:
        return Path(options.model, name) if Path(options.model).is_dir() else Path(hf_hub_download(options.model, name))

    config = json.loads(file("config.json").read_bytes())
    embed = encoder(file("model.safetensors"), config["num_attention_heads"])
    tokenizer = Tokenizer.from_file(str(file("tokenizer.json"))).compile()
    longest = Truncation(config["max_position_embeddings"])
    vectors = [embed(tokenizer.encode(own, padding=None, truncation=longest).ids) for own in options.sentences]
    for sentence, vector in zip(options.sentences, vectors, strict=True):
        print(f"{vector @ vectors[0]:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
