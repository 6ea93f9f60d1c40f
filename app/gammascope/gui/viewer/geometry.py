"""Where times and values lie on the screen."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF

from gammacore.domains import Interval
from gammacore.ecg.leads import STANDARD_LEADS, standard_lead
from gammacore.values import Samples
from gammascope.gui.viewer.lanes import Lane

GRID = "3x4"
STACKED = "stacked"

_CLOCK_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


@dataclass(frozen=True)
class TimeAxis:
    range_s: Interval
    left: float
    width: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def px_per_s(self) -> float:
        return self.width / (self.range_s[1] - self.range_s[0])

    def x(self, time_s: Any) -> Any:
        return self.left + (time_s - self.range_s[0]) * self.px_per_s

    def time_s(self, x: float) -> float:
        return self.range_s[0] + (x - self.left) / self.px_per_s

    def between(self, left: float, right: float) -> "TimeAxis":
        return TimeAxis((self.time_s(left), self.time_s(right)), left, right - left)

    def ticks(self, spacing_px: float, origin_s: float = 0.0) -> tuple[list[float], int]:
        """Round times (counted from `-origin_s`) at least that far apart, and the decimals they need."""
        least_s = spacing_px / self.px_per_s
        if least_s < 1:
            step_s = round_step(least_s)
        else:
            step_s = next((step for step in _CLOCK_STEPS_S if step >= least_s), 0) or 86400 * round_step(
                least_s / 86400
            )
        first, last = ((time_s + origin_s) / step_s for time_s in self.range_s)
        times_s = [count * step_s - origin_s for count in range(math.ceil(first), math.floor(last) + 1)]
        return times_s, max(0, -math.floor(math.log10(step_s)))


@dataclass(frozen=True)
class Scale:
    """The value at the middle of a lane, and how many pixels one unit takes."""

    centre: float = 0.0
    px_per_unit: float = 1.0


@dataclass
class Cell:
    """A lane's place. In the 3×4 layout, cells of one row show successive quarters of the page."""

    lane: Lane
    rect: QRectF
    axis: TimeAxis
    scale: Scale = Scale()
    on_paper: bool = False

    def y(self, value: Any) -> Any:
        return self.rect.center().y() - (value - self.scale.centre) * self.scale.px_per_unit


def twelve_leads(lanes: list[Lane]) -> list[Lane] | None:
    """The standard leads in their order, if all are there."""
    by_lead = {standard_lead(lane.name): lane for lane in reversed(lanes)}
    return [by_lead[lead] for lead in STANDARD_LEADS] if set(STANDARD_LEADS) <= set(by_lead) else None


def rows(lanes: list[Lane], layout: str) -> list[list[Lane]]:
    if layout == GRID and (leads := twelve_leads(lanes)):
        others = [[lane] for lane in lanes if lane not in leads]
        return [leads[0::3], leads[1::3], leads[2::3], [leads[1]], *others]
    return [[lane] for lane in lanes]


def arrange(rows: list[list[Lane]], area: QRectF, axis: TimeAxis) -> list[Cell]:
    cells = []
    for index, row in enumerate(rows):
        height = area.height() / len(rows)
        sides = [area.left() + round(area.width() * column / len(row)) for column in range(len(row) + 1)]
        for lane, left, right in zip(row, sides, sides[1:], strict=False):
            rect = QRectF(left, area.top() + index * height, right - left, height)
            cells.append(Cell(lane, rect, axis.between(left, right)))
    return cells


def centred(old: Scale | None, low: Samples, high: Samples, px_per_unit: float, height: float) -> Scale:
    """A fixed gain around the baseline, which moves only once the signal has wandered well off it."""
    if not (present := np.isfinite(low)).any():
        return Scale(old.centre if old else 0.0, px_per_unit)
    middles = (low[present] + high[present]) / 2
    baseline = np.partition(middles, len(middles) // 2)[len(middles) // 2]
    # Leave more room on the side where the waves are, but never lose the baseline to an artefact.
    room = height / 5 / px_per_unit
    centre = float(baseline + min(max((middles.min() + middles.max()) / 2 - baseline, -room), room))
    steady = old and abs(centre - old.centre) < room
    return Scale(old.centre if old and steady else centre, px_per_unit)


def fitted(old: Interval | None, least: float, greatest: float) -> Interval:
    """A range of values that holds a page. The last one is kept while it fits, so that panning is steady."""
    if not math.isfinite(least + greatest):
        return old or (-1.0, 1.0)
    if old and old[0] <= least and greatest <= old[1] and greatest - least > 0.4 * (old[1] - old[0]):
        return old
    margin = 0.12 * (greatest - least) or 0.1 * abs(least) or 1.0
    return least - margin, greatest + margin


def round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20, … (at any power of ten) that is no smaller."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power >= least)
