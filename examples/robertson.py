"""Integrates Robertson's stiff mechanism in many cells, each with its own rates and step size, and asks SciPy too.

    A -> B (k1)        B + B -> C + B (k2)        B + C -> A + C (k3)

The method is Rodas3, a Rosenbrock method of order 3 with one factorisation and four solves per step.
It runs on the GPU if there is one.
"""

import numpy as np
import torch
from scipy.integrate import solve_ivp

import cprim

CELLS, END = 2000, 1e4
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-12
GAMMA = 0.5

# C takes no part in its own change, so the last row has no diagonal entry.
lu = cprim.SparseLU([0, 3, 6, 7], [0, 1, 2, 0, 1, 2, 1])


def change(y, k):
    (a, b, c), (k1, k2, k3) = y.T, k.T
    return torch.stack([k3 * b * c - k1 * a, k1 * a - k2 * b * b - k3 * b * c, k2 * b * b], dim=1)


def jacobian(y, k):
    (_, b, c), (k1, k2, k3) = y.T, k.T
    return torch.stack([-k1, k3 * c, k3 * b, k1, -2 * k2 * b - k3 * c, -k3 * b, 2 * k2 * b], dim=1)


def try_step(y, k, h):
    """Returns the new state, and its error in units of the tolerance."""
    factors = lu.factor(jacobian(y, k), alpha=1 / (GAMMA * h), beta=-1)
    h, slope = h[:, None], change(y, k)
    u1 = factors.solve(slope)
    u2 = factors.solve(slope + 4 * u1 / h)
    u3 = factors.solve(change(y + 2 * u1, k) + (u1 - u2) / h)
    u4 = factors.solve(change(y + 2 * u1 + u3, k) + (u1 - u2 - 8 / 3 * u3) / h)
    error = (u4.abs() / (ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * y.abs())).amax(dim=1)
    return y + 2 * u1 + u3 + u4, error.nan_to_num(torch.inf)  # a cell that failed has NaN, and tries a shorter step


def integrate(y, k):
    left = torch.full_like(y[:, 0], END)
    h = torch.full_like(left, 1e-6)
    while (running := left > 0).any():
        h = h.minimum(left).where(running, h)
        new, error = try_step(y, k, h)
        accepted = running & (error <= 1)
        y, left = new.where(accepted[:, None], y), left - h * accepted
        h = h * (0.9 * error ** (-1 / 3)).clamp(0.2, 6)
    return y


def by_scipy(start, k):
    def slope(_, y):
        return change(torch.from_numpy(y)[None], k[None])[0].numpy()

    return solve_ivp(slope, (0, END), start.numpy(), method="LSODA", rtol=1e-9, atol=1e-15).y[:, -1]


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    rates = torch.from_numpy(np.random.default_rng(1).uniform(0.5, 2, (CELLS, 3)) * [0.04, 3e7, 1e4])
    start = torch.tensor([1.0, 0, 0], dtype=torch.float64).repeat(CELLS, 1)
    result = integrate(start.to(device), rates.to(device)).cpu().numpy()
    checked = [0, CELLS // 2, CELLS - 1]
    difference = max(np.abs(result[cell] / by_scipy(start[cell], rates[cell]) - 1).max() for cell in checked)
    print(f"{CELLS} cells on {device}; cell 0 ends at {result[0]}; SciPy differs by at most {difference:.1e}")
