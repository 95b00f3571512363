"""Saves real rows for `bench/topk.py file`: a language model's logits, and one layer's attention scores."""

import argparse
import math
import pydoc_data.topics
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
LAYER = 3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where logits.npy and attention.npy go")
    parser.add_argument("--rows", type=int, default=32, help="token positions to keep (default: %(default)s)")
    options = parser.parse_args()

    model = AutoModelForCausalLM.from_pretrained(MODEL).eval()
    text = " ".join(pydoc_data.topics.topics["execmodel"].split())  # English prose that every Python has
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    tokens = tokenizer(text, return_tensors="pt", truncation=True, max_length=model.config.n_positions).input_ids

    projections: list[torch.Tensor] = []
    attention = model.transformer.h[LAYER].attn
    attention.c_attn.register_forward_hook(lambda _module, _input, output: projections.append(output[0]))
    with torch.no_grad():
        logits = model(tokens, logits_to_keep=options.rows).logits[0]

    # Scores before the softmax and after the causal mask, as a sparse-attention index sees them.
    length = tokens.shape[1]
    queries, keys, _ = projections[0].view(length, 3, attention.num_heads, -1).permute(1, 2, 0, 3)
    scores = queries @ keys.mT / math.sqrt(keys.shape[-1])
    scores.masked_fill_(torch.ones(length, length, dtype=torch.bool).triu(1), -math.inf)

    options.folder.mkdir(parents=True, exist_ok=True)
    for name, rows in ("logits", logits), ("attention", scores[:, -options.rows :].flatten(0, 1)):
        path = options.folder / f"{name}.npy"
        np.save(path, rows.float().numpy())
        print(f"{path}: {rows.shape[0]} x {rows.shape[1]}")


if __name__ == "__main__":
    main()
