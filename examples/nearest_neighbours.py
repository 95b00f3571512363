"""Exact nearest neighbours with NumPy, a block of points at a time, so that no large matrix of distances is kept."""

import numpy as np

import cprim


def nearest(queries, points, k, block=16384):
    """Each query's k least squared distances, and the numbers of those points."""
    found = []
    for start in range(0, len(points), block):
        part = points[start : start + block]
        distances = (queries**2).sum(1)[:, None] - 2 * queries @ part.T + (part**2).sum(1)
        found.append(cprim.topk(distances, min(k, len(part)), largest=False, base=start))
    distances, numbers = (np.concatenate(outputs, axis=1) for outputs in zip(*found, strict=True))
    return cprim.topk(distances, k, largest=False, ids=numbers)


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    points = generator.standard_normal((100_000, 32), np.float32)
    origins = [7, 50_000, 99_999]
    queries = points[origins] + 0.1 * generator.standard_normal((len(origins), 32), np.float32)
    for origin, neighbours in zip(origins, nearest(queries, points, 5).indices, strict=True):
        print(f"near point {origin}: {neighbours.tolist()}")
