"""Sets of samples, held as ascending (start, stop) runs so that a long recording needs no list of indices."""

import numpy as np

from gammacore.signals import runs
from gammacore.values import Indices, Samples

_EXCERPTS = 64


def between(start: int, stop: int) -> Indices:
    return np.array([[start, stop]], np.int64)


def of_samples(indices: Indices) -> Indices:
    """From ascending, distinct indices."""
    breaks = np.diff(indices) > 1
    return np.column_stack([indices[np.r_[True, breaks]], indices[np.r_[breaks, True]] + 1])


def count(rows: Indices) -> int:
    return int((rows[:, 1] - rows[:, 0]).sum())


def present(signals: Samples) -> Indices:
    """Where none of the signals, which are rows, is missing."""
    finite = np.isfinite(signals)
    return between(0, signals.shape[1]) if finite.all() else runs(np.asarray(finite.all(axis=0)))


def settled(inputs: Indices, delay: int, burn_in: int) -> Indices:
    """The samples that can be estimated from these runs of input, less the first `burn_in` of each run."""
    moved: Indices = inputs + np.array([max(burn_in, delay), delay])
    return moved[moved[:, 1] > moved[:, 0]]


def mask(rows: Indices, start: int, stop: int) -> np.typing.NDArray[np.bool_]:
    """Which of the samples from `start` to `stop` are in the set."""
    lengths = np.diff(np.r_[start, np.clip(rows.ravel(), start, stop), stop])
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)


def common(first: Indices, second: Indices) -> Indices:
    return _overlaps(first, second)[0]


def part(rows: Indices, ranks: Indices) -> Indices:
    """The members whose ranks in the set (0 for the earliest) lie in the runs `ranks`."""
    if len(rows) == 1:
        return ranks + int(rows[0, 0])
    ends = np.cumsum(rows[:, 1] - rows[:, 0])
    offsets = rows[:, 1] - ends
    pieces, owner = _overlaps(rows - offsets[:, None], ranks)
    return pieces + offsets[owner, None]


def thinned(rows: Indices, limit: int) -> Indices:
    """At most `limit` of the samples, as excerpts spread over the whole set."""
    if (total := count(rows)) <= limit:
        return rows
    share, length = total // _EXCERPTS, limit // _EXCERPTS
    # Golden-ratio offsets, because evenly spaced excerpts could all meet a rhythm at the same phase.
    index = np.arange(_EXCERPTS)
    starts = index * share + (index * 0.6180339887 % 1 * (share - length)).astype(np.int64)
    return part(rows, starts[:, None] + np.array([0, length]))


def _overlaps(first: Indices, second: Indices) -> tuple[Indices, Indices]:
    """The runs in both sets, and which run of the first each comes from."""
    low = second[:, 1].searchsorted(first[:, 0], side="right")
    counts = np.maximum(second[:, 0].searchsorted(first[:, 1]) - low, 0)
    owner = np.arange(len(first)).repeat(counts)
    other = np.arange(len(owner)) + (low + counts - counts.cumsum())[owner]
    pieces = first[owner]
    np.maximum(pieces[:, 0], second[other, 0], out=pieces[:, 0])
    np.minimum(pieces[:, 1], second[other, 1], out=pieces[:, 1])
    return pieces, owner
