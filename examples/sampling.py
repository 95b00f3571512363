"""Top-k sampling from a small language model, once with torch.topk and once with cprim.torch.topk.

On a GPU each step is one CUDA graph, as in a server. For brevity there is no key-value cache.
"""

import argparse
import statistics
import time

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GPT2Config

import cprim.torch


class Sampler:
    def __init__(self, topk, model, prompt, options):
        self.topk, self.model, self.options, self.prompt_length = topk, model, options, len(prompt)
        self.tokens = torch.tensor([prompt + [0] * options.tokens] * options.batch)
        self.last = torch.tensor([len(prompt) - 1])
        length = self.tokens.shape[1]
        self.mask = torch.full((options.batch, 1, length, length), -torch.inf).triu(1)
        self.run_step = self.step
        if self.tokens.is_cuda and not options.eager:
            self.step()  # the model's libraries must start before a capture
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                self.step()
            self.run_step = graph.replay

    def step(self):
        output = self.model(self.tokens, attention_mask=self.mask, logits_to_keep=self.last, use_cache=False)
        values, indices = self.topk(output.logits[:, 0], self.options.k)
        self.last += 1
        self.tokens[:, self.last] = indices.gather(1, torch.multinomial(values.softmax(1), 1))

    def generate(self):
        """Returns the first sequence, and the seconds that a step took."""
        torch.manual_seed(0)
        self.last.fill_(self.prompt_length - 1)
        start = time.perf_counter()
        for _ in range(self.options.tokens):
            self.run_step()
        return self.tokens[0].tolist(), (time.perf_counter() - start) / self.options.tokens


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The quickest way to find the best of many is")
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on Hugging Face, or a folder")
    parser.add_argument("--random-weights", action="store_true", help="distilgpt2's shape, without a download")
    parser.add_argument("--eager", action="store_true", help="without a CUDA graph")
    for name, default in (("-k", 50), ("--batch", 1), ("--tokens", 16), ("--repeats", 5)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()

    if options.random_weights:
        torch.manual_seed(0)
        model, prompt, decode = AutoModelForCausalLM.from_config(GPT2Config(n_layer=6)), [0], str
    else:
        tokenizer = AutoTokenizer.from_pretrained(options.model)
        model = AutoModelForCausalLM.from_pretrained(options.model)
        prompt, decode = tokenizer.encode(options.prompt), tokenizer.decode
    with torch.device("cuda" if torch.cuda.is_available() else "cpu") as device:
        samplers = [Sampler(topk, model.to(device).eval(), prompt, options) for topk in (torch.topk, cprim.torch.topk)]

    rounds = [[sampler.generate() for sampler in samplers] for _ in range(1 + options.repeats)][1:]  # one warms up
    steps = [statistics.median(seconds for _, seconds in runs) for runs in zip(*rounds, strict=True)]
    for name, (tokens, _), step in zip(("torch", "cprim"), rounds[0], steps, strict=True):
        print(f"{name}: {step * 1e3:.3f} ms a step on {device}, {steps[0] / step:.3f}x: {decode(tokens)!r}")


if __name__ == "__main__":
    main()
