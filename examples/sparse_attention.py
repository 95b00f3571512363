"""The index step of sparse attention: each request picks the best tokens of its paged cache.

On a GPU the step is one CUDA graph, which stays right as the requests grow. Without one it runs on the CPU.
"""

import torch

import cprim

REQUESTS, MAX_TOKENS, PAGE_SIZE, HEAD_SIZE, K = 4, 8192, 64, 32, 256

device = "cuda" if torch.cuda.is_available() else "cpu"
torch.manual_seed(0)
pages = REQUESTS * MAX_TOKENS // PAGE_SIZE
cache = torch.randn(pages, PAGE_SIZE, HEAD_SIZE, device=device)
page_table = torch.randperm(pages, dtype=torch.int32, device=device).view(REQUESTS, -1)
lengths = torch.tensor([100, 1000, 4000, 8000], dtype=torch.int32, device=device)
queries = torch.randn(REQUESTS, HEAD_SIZE, device=device)
slots = torch.empty(REQUESTS, K, dtype=torch.int32, device=device)


def index_step():
    """Leaves cache slots in `slots`, and -1 where a request has fewer than K tokens."""
    scores = (cache[page_table].flatten(1, 2) * queries[:, None]).sum(-1)
    cprim.topk(
        scores,
        K,
        sorted=False,
        lengths=lengths,
        page_table=page_table,
        page_size=PAGE_SIZE,
        return_values=False,
        out=(None, slots),
    )


step = index_step
if device == "cuda":
    index_step()  # loads every kernel before the capture
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        index_step()
    step = graph.replay

for _ in range(3):
    queries.normal_()
    lengths += 60
    step()
    print(f"lengths {lengths.tolist()}: {(slots >= 0).sum(1).tolist()} tokens picked on {device}")
