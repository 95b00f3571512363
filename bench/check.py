"""Exact checks of a selection of the largest items. Arrays are rows x cols and rows x k."""

import numpy as np
import torch


class WrongResult(Exception):
    pass


def _require(holds: torch.Tensor, otherwise: str) -> None:
    if not holds.all():
        row = holds.reshape(len(holds), -1).all(-1).logical_not().nonzero()[0].item()
        raise WrongResult(f"row {row}: {otherwise}")


def _ranks(values: torch.Tensor) -> torch.Tensor:
    """Integers in cprim's order: -0 equals +0, and all NaNs are equal and greatest."""
    if not values.is_floating_point():
        return values
    bits = values.view({2: torch.int16, 4: torch.int32, 8: torch.int64}[values.itemsize])
    largest = torch.iinfo(bits.dtype).max
    magnitude = bits & largest
    return torch.where(bits < 0, -magnitude, magnitude).masked_fill_(values.isnan(), largest)


def check_selection(
    x: torch.Tensor,
    values: torch.Tensor,
    positions: torch.Tensor,
    order: str,
    lengths: torch.Tensor | None = None,
    *,
    stable: bool,
) -> None:
    """Raises WrongResult unless these are each row's best. `stable` also holds them to cprim's ties and padding.

    Nothing as long as a row is sorted: k distinct items are the best if just k items rank as high as their worst.
    """
    rows, cols = x.shape
    if lengths is None:
        lengths = torch.full((rows,), cols, device=x.device)
    lengths, positions = lengths[:, None], positions.long()
    slots, columns = torch.arange(values.shape[1], device=x.device), torch.arange(cols, device=x.device)
    unused = slots >= lengths

    _require(unused | (positions >= 0) & (positions < lengths), "an index is outside the row")
    if stable:
        _require(~unused | (positions == -1), "an unused slot's index is not -1")
    items, chosen = _ranks(x), _ranks(values)
    _require(unused | (items.gather(1, positions.masked_fill(unused, 0)) == chosen), "a value is not its index's")
    rising = torch.where(unused, cols + slots, positions)
    _require(rising.sort().values.diff() > 0, "an index is repeated")

    worst = chosen.masked_fill(unused, torch.iinfo(chosen.dtype).max).amin(1, keepdim=True)
    due, taken = items > worst, (chosen > worst) & ~unused
    if stable:
        last_tie = positions.masked_fill(unused | (chosen != worst), -1).amax(1, keepdim=True)
        due, taken = due | (items == worst) & (columns <= last_tie), ~unused
    _require((due & (columns < lengths)).sum(1) == taken.sum(1), "a better item was left out")

    if order == "index":
        _require(rising.diff() > 0, "the indices do not rise")
    if order == "value":
        ahead, behind = chosen[:, :-1], chosen[:, 1:]
        tie_is_right = (rising.diff() > 0) | (not stable)
        _require(unused[:, 1:] | (ahead > behind) | (ahead == behind) & tie_is_right, "the values are out of order")


def check_against_sort(x: torch.Tensor, positions: torch.Tensor) -> None:
    """Raises WrongResult unless `positions` begin a stable descending sort, as NumPy does it."""
    ranks = np.unique(x.cpu().numpy(), return_inverse=True)[1].reshape(x.shape)
    expected = np.argsort(-ranks, kind="stable")[:, : positions.shape[1]]
    _require(positions.cpu() == torch.from_numpy(expected), "the indices differ from a stable sort's")
