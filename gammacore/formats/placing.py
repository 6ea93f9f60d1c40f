"""Laying a column's rows out in time."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gammacore.events import Events
from gammacore.formats.columns import Column
from gammacore.formats.timing import Grid
from gammacore.signals import Channel
from gammacore.values import Indices, Samples


@dataclass(frozen=True)
class Interpolation:
    fs: float
    times_s: Samples


Placement = Grid | Interpolation


def shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.15g}"
    return " ".join((cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)).split())


def taken(column: Column, rows: slice | Indices) -> Column:
    return column if isinstance(rows, slice) else replace(column, cells=column.cells[:][rows])


def on_grid(column: Column, grid: Placement) -> Channel:
    stored = column.channel(grid.fs)
    if isinstance(grid, Interpolation):
        order = np.argsort(grid.times_s, kind="stable")
        places, values = grid.times_s[order] * grid.fs, stored.read()[order]
        return replace(
            stored,
            n_samples=math.floor(places[-1] + 1e-6) + 1,
            reader=lambda start, stop: np.interp(np.arange(start, stop), places, values),
        )
    if (positions := grid.positions) is None or not len(positions):
        return stored

    def read(start: int, stop: int) -> Samples:
        samples = np.full(stop - start, np.nan)
        first, last = np.searchsorted(positions, [start, stop]).tolist()
        samples[positions[first:last] - start] = stored.read(first, last)
        return samples

    return replace(stored, n_samples=int(positions[-1]) + 1, reader=read)


def marks_in(column: Column, grid: Placement) -> Events:
    """An event for each stretch of rows that have the same text."""
    texts = np.array([shown(cell) for cell in column.cells[:].tolist()], object)
    if isinstance(grid, Interpolation):
        times_s = grid.times_s
    else:
        times_s = (np.arange(len(texts)) if grid.positions is None else grid.positions) / grid.fs
    firsts = np.flatnonzero(np.append(True, texts[1:] != texts[:-1]))
    lasts = np.append(firsts[1:], len(texts)) - 1
    firsts, lasts = firsts[texts[firsts] != ""], lasts[texts[firsts] != ""]
    return Events.of(
        column.title, times_s[firsts], texts[firsts].tolist(), np.abs(times_s[lasts] - times_s[firsts])
    )
