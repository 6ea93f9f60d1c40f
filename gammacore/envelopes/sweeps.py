"""Running a batch of recursive filters over a signal, in bounded memory.

The signal is cut into overlapping stretches that stand side by side as columns, and every pair of a stretch
and a filter gets a SIMD lane. Few filters thus fill the lanes with stretches, and many with themselves.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gammacore.compiled import compiled
from gammacore.envelopes.bounding import Bounds
from gammacore.envelopes.splines import Mixing
from gammacore.parallel import spans
from gammacore.progress import Progress
from gammacore.values import Indices, Samples

LANES = 32
"""Enough independent recursions to hide the latency of each one's arithmetic."""
MONIC = 5
"""After a section's five coefficients comes whether its b0 and b2 are 1."""

_SEGMENT_VALUES = 1 << 21


class Cascades(NamedTuple):
    """Filters with equally many sections, indexed by (filter, section, coefficient)."""

    forward: Samples
    backward: Samples
    before: int
    after: int
    """The samples over which the start and the end of a run are forgotten."""


class _Sweep(NamedTuple):
    """The arguments of `simd.sweep`."""

    columns: Samples
    rows: Samples
    skip: int
    coefficients: Samples
    states: Samples
    direction: int


class Lanes:
    """Cascades laid out in groups of lanes, where lane filter · columns + column runs on through them."""

    def __init__(self, cascades: Cascades, columns: int) -> None:
        self.cascades = cascades
        self.groups = -(-len(cascades.forward) * columns // LANES)
        filters = np.arange(self.groups * LANES).reshape(-1, LANES) // columns % len(cascades.forward)
        self.gains = np.ones(len(cascades.forward))
        """What was taken out of each filter's sections, and is put back at the end."""
        self.forward, self.backward = (self._laid_out(sections, filters) for sections in cascades[:2])

    def _laid_out(self, sections: Samples, filters: Indices) -> Samples:
        """Indexed by (group, section, coefficient, lane). Most numerators can be scaled to (1, b1, 1)."""
        scale = sections[..., 0]
        monic = ((scale == sections[..., 2]) & (scale > 0)).all(axis=0)
        monic &= np.prod(scale[:, monic], axis=1).min() > 1e-100  # The signal grows by the inverse.
        scale = np.where(monic, scale, 1)
        self.gains *= scale.prod(axis=1)
        table = np.empty((*scale.shape, MONIC + 1))
        table[..., :3], table[..., 3:5], table[..., MONIC] = (
            sections[..., :3] / scale[..., None],
            sections[..., 3:],
            monic,
        )
        result = aligned((self.groups, *table.shape[1:], LANES))
        result[:] = table[filters].transpose(0, 2, 3, 1)
        return result

    def widen(
        self, columns: Samples, margin: int, mixing: Mixing, bounds: Bounds, progress: Progress
    ) -> None:
        """Stretch bounds, laid out as the columns are between their margins, to hold every corner."""
        from gammacore.envelopes.simd import sweep_and_fold

        scaled = (mixing.scale * self.gains, *mixing[1:])
        for last_sweep, row, wanted in self._segments(columns, margin, progress):
            sweep_and_fold(*last_sweep, wanted, scaled, bounds[0][row:], bounds[1][row:])

    def outputs(self, column: Samples, margin: int, progress: Progress) -> Samples:
        """A row for each filter, given a single column."""
        from gammacore.envelopes.simd import sweep

        result = np.empty((len(self.cascades.forward), len(column) - 2 * margin))
        for last_sweep, row, (start, stop) in self._segments(column, margin, progress):
            sweep(*last_sweep)
            if start < stop:
                by_lane = last_sweep.rows[:, start:stop].transpose(0, 2, 1).reshape(-1, stop - start)
                result[:, row : row + stop - start] = by_lane[: len(result)] * self.gains[:, None]
        return result

    def _segments(
        self, columns: Samples, margin: int, progress: Progress
    ) -> Iterator[tuple[_Sweep, int, tuple[int, int]]]:
        """For each segment, the sweep that the caller is to finish it with.

        With it come the first row of output that it gives, and where that output will lie in its `rows`.
        """
        from gammacore.envelopes.simd import sweep

        end = len(columns) - margin
        size = max(_SEGMENT_VALUES // (self.groups * LANES), 256)
        segments = spans(margin - self.cascades.before, end + self.cascades.after, size)
        # An odd length keeps the groups from competing for the same cache sets.
        rows = aligned((self.groups, (segments[0][1] - segments[0][0]) | 1, LANES))

        def forward(start: int, stop: int, states: Samples) -> _Sweep:
            progress.check()
            return _Sweep(columns[start:stop], rows, 0, self.forward, states, 1)

        def wanted(start: int, stop: int) -> tuple[int, tuple[int, int]]:
            first = max(start, margin)
            return first - margin, (first - start, min(stop, end) - start)

        states = _settled(self.forward, columns[segments[0][0]][None])
        if not self.backward.shape[1]:
            yield from ((forward(*segment, states), *wanted(*segment)) for segment in segments)
            return
        # Only the states between segments are kept, and each segment is filtered again on the way back.
        pending = []
        for start, stop in segments:
            if stop > margin:
                pending.append((start, stop, states.copy()))
            sweep(*forward(start, stop, states))
        states = _settled(self.backward, rows[:, stop - start - 1].copy())
        for start, stop, saved in reversed(pending):
            if stop != segments[-1][1]:
                sweep(*forward(start, stop, saved))
            back = _Sweep(columns[start:stop], rows, max(margin - start, 0), self.backward, states, -1)
            yield back, *wanted(start, stop)


def aligned(shape: tuple[int, ...]) -> Samples:
    """Uninitialised, and starting on a cache line."""
    size = math.prod(shape)
    spare = np.empty(size + 8)
    skip = -spare.ctypes.data % 64 // 8
    return spare[skip : skip + size].reshape(shape)


def to_columns(x: Samples, margin: int, count: int) -> Samples:
    """`count` stretches that tile `x` between its margins, each with margins of its own."""
    length = -(-(len(x) - 2 * margin) // count)
    columns = aligned((length + 2 * margin, count))
    _deal(x, length, columns)
    return columns


@compiled
def from_columns(columns: Samples, n_samples: int) -> Samples:
    length, flat = len(columns), np.empty(columns.size)
    for first in range(0, length, 64):
        for column in range(columns.shape[1]):
            for row in range(first, min(first + 64, length)):
                flat[np.uint64(column * length + row)] = columns[np.uint64(row), column]
    return flat[:n_samples]


@compiled
def _deal(x: Samples, length: int, columns: Samples) -> None:
    for first in range(0, len(columns), 64):
        for column in range(columns.shape[1]):
            for row in range(first, min(first + 64, len(columns))):
                columns[np.uint64(row), column] = x[np.uint64(min(column * length + row, len(x) - 1))]


@compiled
def _settled(coefficients: Samples, level: Samples) -> Samples:
    """The states after a constant input, so that an offset starts no transient."""
    states = np.empty((coefficients.shape[0], coefficients.shape[1], 2, LANES))
    for group in range(coefficients.shape[0]):
        for lane in range(LANES):
            x = level[group % len(level), lane % level.shape[1]]
            for section in range(coefficients.shape[1]):
                c = coefficients[group, section]
                b0, b1, b2, a1, a2 = c[0, lane], c[1, lane], c[2, lane], c[3, lane], c[4, lane]
                y = x * (b0 + b1 + b2) / (1 + a1 + a2)
                states[group, section, 0, lane] = y - b0 * x
                states[group, section, 1, lane] = b2 * x - a2 * y
                x = y
    return states
