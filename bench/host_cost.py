"""Host time of one eager top-k call on a 1 x 256 row. The target is no more than torch.topk takes.

Calls are timed in bursts that are too short to fill the GPU's launch queue, so the time is the host's alone.
"""

import statistics
import time

import torch

import cprim
import cprim.torch

WIDTH = 256
KS = (1, 8, 50)
CALLS_PER_BURST = 200
BURSTS = 200
FUNCTIONS = {"torch.topk": torch.topk, "cprim.torch.topk": cprim.torch.topk, "cprim.topk": cprim.topk}


def burst_microseconds(function, x, k):
    if x.is_cuda:
        torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(CALLS_PER_BURST):
        function(x, k)
    return (time.perf_counter() - start) / CALLS_PER_BURST * 1e6


def median_microseconds(x, k):
    """The functions take turns, so that a change in the machine's speed meets them all."""
    for function in FUNCTIONS.values():
        torch.testing.assert_close(tuple(function(x, k)), tuple(torch.topk(x, k)), rtol=0, atol=0)
    bursts = [[burst_microseconds(function, x, k) for function in FUNCTIONS.values()] for _ in range(BURSTS)]
    return [statistics.median(times) for times in zip(*bursts, strict=True)]


def main():
    torch.manual_seed(0)
    devices = {"cpu": f"CPU ({torch.backends.cpu.get_cpu_capability()})"}
    if torch.cuda.is_available():
        devices["cuda"] = torch.cuda.get_device_name()
    print(f"Microseconds per call on a 1 x {WIDTH} f32 row, and the ratio to torch.topk (PyTorch {torch.__version__})")
    print(f"{'device':24}{'k':>4}" + "".join(f"{name:>20}" for name in FUNCTIONS))
    for device, name in devices.items():
        for k in KS:
            times = median_microseconds(torch.randn(1, WIDTH, device=device), k)
            print(f"{name:24}{k:4}" + "".join(f"{spent:12.2f} ({spent / times[0]:.2f}x)" for spent in times))


if __name__ == "__main__":
    main()
