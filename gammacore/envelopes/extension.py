"""Filtering up to ends and gaps: each gap-free run is mirrored, as far as the kernels reach."""

from collections.abc import Iterator

import numpy as np

from gammacore.envelopes.bounding import Design
from gammacore.progress import Progress
from gammacore.signals import Band, runs
from gammacore.values import Samples

_BATCH = 1 << 17


def extended(run: Samples, start: int, stop: int, reach: int) -> Samples:
    """Samples `start − reach` up to `stop + reach` of a run that is mirrored about its ends without limit."""
    left, right = max(reach - start, 0), max(stop + reach - len(run), 0)
    if not left and not right:
        return run[start - reach : stop + reach]
    # The far end of this part is either the run's own or too far off to be mirrored.
    first = max(start - reach, 0)
    return np.pad(run[first : stop + reach], (left, right), "reflect")


def fill(band: Band, x: Samples, start: int, design: Design, progress: Progress) -> None:
    """Fill `band` with the bounds from sample `start` of `x`, whose ends are real or out of reach."""
    stop, reach = start + len(band.lower), design.reach
    present = np.isfinite(x)
    whole = present.all()
    if not whole:
        band.lower[:] = band.upper[:] = np.nan
    found = [(0, len(x))] if whole else runs(present).tolist()
    pieces = [(first, last) for first, last in found if first < stop and last > start]
    # Short runs are laid end to end with their extensions, and filtered as one.
    for batch in _batches(pieces, reach):
        wanted = [(first, last, max(first, start), min(last, stop)) for first, last in batch]
        parts = [extended(x[first:last], a - first, b - first, reach) for first, last, a, b in wanted]
        lower, upper = design.bounds(np.concatenate(parts) if len(parts) > 1 else parts[0], progress)
        at = 0
        for first, last, a, b in wanted:
            into = slice(a - start, b - start)
            band.lower[into], band.upper[into] = lower[at : at + b - a], upper[at : at + b - a]
            edge = band.edge[into]
            edge[: max(first + design.before - a, 0)] = edge[max(last - design.after - a, 0) :] = True
            at += b - a + 2 * reach


def _batches(pieces: list[tuple[int, int]], reach: int) -> Iterator[list[tuple[int, int]]]:
    batch: list[tuple[int, int]] = []
    size = 0
    for first, last in pieces:
        if batch and (size + last - first > _BATCH or reach > 2048):
            yield batch
            batch, size = [], 0
        batch.append((first, last))
        size += last - first + 2 * reach
    if batch:
        yield batch
