"""Running a batch of recursive filters over a signal, in bounded memory.

The signal is cut into overlapping stretches that stand side by side as columns, and every pair of a stretch
and a filter gets a SIMD lane. Few filters thus fill the lanes with stretches, and many with themselves.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gammacore.compiled import compiled
from gammacore.parallel import spans
from gammacore.progress import Progress
from gammacore.values import Samples

LANES = 32
"""Enough independent recursions to hide the latency of each one's arithmetic."""

_SEGMENT_VALUES = 1 << 21


class Cascades(NamedTuple):
    """Filters with equally many sections, indexed by (filter, section, coefficient)."""

    forward: Samples
    backward: Samples
    before: int
    after: int
    """The samples over which the start and the end of a run are forgotten."""


class Lanes:
    """Cascades laid out for a number of columns."""

    def __init__(self, cascades: Cascades, columns: int) -> None:
        self.cascades = cascades
        self.groups = -(-len(cascades.forward) * columns // LANES)
        filters = np.arange(self.groups * LANES).reshape(-1, LANES) // columns % len(cascades.forward)
        self.forward, self.backward = (
            np.ascontiguousarray(sections[filters].transpose(0, 2, 3, 1)) for sections in cascades[:2]
        )

    def run(
        self, columns: Samples, margin: int, progress: Progress
    ) -> Iterator[tuple[int, Samples, int, int]]:
        """The outputs between the margins, in pieces and in no set order.

        A piece is (its first row, a buffer indexed by (group, time, lane), and its start and stop in that).
        Lane filter · columns + column runs on through the groups. The buffer is reused.
        """
        from gammacore.envelopes.simd import sweep

        end = len(columns) - margin
        size = max(_SEGMENT_VALUES // (self.groups * LANES), 256)
        segments = spans(margin - self.cascades.before, end + self.cascades.after, size)
        # An odd length keeps the groups from competing for the same cache sets.
        rows = aligned((self.groups, (segments[0][1] - segments[0][0]) | 1, LANES))

        def forward(start: int, stop: int, states: Samples) -> None:
            progress.check()
            sweep(columns[start:stop], rows, 0, self.forward, states, 1)

        def wanted(start: int, stop: int) -> tuple[int, Samples, int, int]:
            first = max(start, margin)
            return first - margin, rows, first - start, min(stop, end) - start

        first_row = columns[segments[0][0]][None]
        states = _settled(self.forward, first_row)
        if not self.backward.shape[1]:
            for start, stop in segments:
                forward(start, stop, states)
                if stop > margin:
                    yield wanted(start, stop)
            return
        # Only the states between segments are kept, and each segment is filtered again on the way back.
        pending = []
        for start, stop in segments:
            if stop > margin:
                pending.append((start, stop, states.copy()))
            forward(start, stop, states)
        states = _settled(self.backward, rows[:, stop - start - 1].copy())
        for start, stop, saved in reversed(pending):
            if stop != segments[-1][1]:
                forward(start, stop, saved)
            skip = max(margin - start, 0)
            sweep(columns[start:stop], rows, skip, self.backward, states, -1)
            if start < end:
                yield wanted(start, stop)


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
