"""Chains whose stages vary at different frequencies, bounded without trying every combination.

With a = a₀ + δa and b = b₀ + δb, the chain a·b is a·b₀ + a₀·b − a₀·b₀ + δa·δb. The first three terms cost the
sum of the stages' sizes, not their product. The last is small when δa and δb lie at different frequencies, as
for a high-pass and a low-pass, and a bound on it joins the slack.
"""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gammacore.envelopes import spectra
from gammacore.envelopes.bounding import Bounds, Design, Extreme
from gammacore.envelopes.bundles import Bundle
from gammacore.kernels.base import MAX_FILTERS, KernelSet, require_few
from gammacore.progress import SILENT, Progress
from gammacore.values import Samples

_FEW = 32
_TOLERATED = {200: 1e-4, 2000: 1e-3, MAX_FILTERS: 3e-3, math.inf: 0.5}
"""The bound on δa·δb that is worth accepting in order to avoid running up to so many filters."""


class Stage(NamedTuple):
    all: Bundle
    typical: Bundle
    """One filter near the middle of them."""


class Split(Design):
    """A chain of a stage with long kernels, such as a high-pass, and the rest."""

    def __init__(self, long: Stage, short: Stage, cross: float) -> None:
        self.long, self.short = long, short
        self._reaches = [max(stage.all.reach, stage.typical.reach) for stage in (long, short)]
        self.before, self.after = long.all.before + short.all.before, long.all.after + short.all.after
        self.slack = cross + long.all.slack * short.all.norm + short.all.slack * long.all.norm
        gains = np.outer(long.all.gain, short.all.gain)
        self.gain = float(gains.min()), float(gains.max())
        self.enumerable = len(long.all) == 1

    @property
    def reach(self) -> int:
        return sum(self._reaches)

    def extremes(self, x: Samples, progress: Progress = SILENT) -> Bounds:
        steadied = self._through(self.long, x, progress)
        lower, upper = self.short.all.extremes(self.short.all.cropped(steadied, self._reaches[1]), progress)
        if len(self.long.all) > 1:
            typical = self._through(self.short, steadied, progress)
            smoothed = self.long.all.cropped(self._through(self.short, x, progress), self._reaches[0])
            low, high = self.long.all.extremes(smoothed, progress)
            lower += low - typical
            upper += high - typical
        return lower, upper

    def cost_ns(self, n_samples: int) -> float:
        singles = self.long.typical.cost_ns(n_samples) + self.short.typical.cost_ns(
            n_samples + 2 * self.reach
        )
        return singles + self.long.all.cost_ns(n_samples) + self.short.all.cost_ns(n_samples)

    def cyclic(self, period: Samples, progress: Progress = SILENT) -> Bounds:
        steadied = self.long.typical.cyclic(period, progress)[0]
        typical = self.short.typical.cyclic(steadied, progress)[0]
        lower, upper = self.short.all.cyclic(steadied, progress)
        low, high = self.long.all.cyclic(self.short.typical.cyclic(period, progress)[0], progress)
        return lower + low - typical, upper + high - typical

    def cyclic_cost_ns(self, n_samples: int) -> float:
        return sum(bundle.cyclic_cost_ns(n_samples) for bundle in (*self.long, *self.short))

    def corners(self, x: Samples, progress: Progress = SILENT) -> Iterator[Samples]:
        if not self.enumerable:
            return super().corners(x)
        steadied = self._through(self.long, x, progress)
        return self.short.all.corners(self.short.all.cropped(steadied, self._reaches[1]), progress)

    def attaining(self, x: Samples) -> tuple[Extreme, Extreme]:
        long = self.long.all.attaining(self.long.all.cropped(self._through(self.short, x), self._reaches[0]))
        steadied = self._through(self.long, x)
        short = self.short.all.attaining(self.short.all.cropped(steadied, self._reaches[1]))
        typical = self._through(self.short, steadied)[0]
        low, high = (
            Extreme(a.value + b.value - typical, a.stages + b.stages)
            for a, b in zip(long, short, strict=True)
        )
        return low, high

    def _through(self, stage: Stage, x: Samples, progress: Progress = SILENT) -> Samples:
        """The output of a stage's typical filter, which uses up that stage's share of the reach."""
        reach = self._reaches[stage is self.short]
        return stage.typical.extremes(stage.typical.cropped(x, reach), progress)[0]


def chained(stages: Sequence[Stage], kernels: KernelSet, progress: Progress) -> Design:
    """Every combination of the stages, or a split where that saves much and loses little."""
    size = math.prod(len(stage.all) for stage in stages)
    if size > _FEW and len(stages) > 1:
        tolerated = next(cross for most, cross in _TOLERATED.items() if size <= most)
        for index in sorted(range(len(stages)), key=lambda index: -stages[index].all.reach):
            progress.check()
            long, others = stages[index], [*stages[:index], *stages[index + 1 :]]
            helps = len(long.all) > 1 or long.all.reach > 4 * sum(stage.all.reach for stage in others)
            if helps and 1 < size // len(long.all) <= MAX_FILTERS:
                short = Stage(*(reduce(Bundle.then, bundles) for bundles in zip(*others, strict=True)))
                if (cross := _cross(long, short)) <= tolerated:
                    return Split(long, short, cross)
    require_few(size, kernels)
    return reduce(Bundle.then, (stage.all for stage in stages))


def _cross(first: Stage, second: Stage) -> float:
    """A bound on the absolute sum of δa·δb, by Carlson's inequality on the largest that each can be."""
    if len(first.all) == 1:
        return 0.0
    omega = np.union1d(first.all.frequencies(), second.all.frequencies())
    (a, a_step), (b, b_step) = (_largest_deviation(stage, omega) for stage in (first, second))
    return spectra.absolute_sum_within(a * b, a_step * b + a * b_step, omega)


def _largest_deviation(stage: Stage, omega: Samples) -> tuple[Samples, Samples]:
    """Between each two frequencies, the largest size of a corner's deviation and its largest change."""
    typical = next(stage.typical.responses(omega, mixed=True))
    size, step = np.zeros(len(omega)), np.zeros(len(omega) - 1)
    for rows in stage.all.responses(omega, mixed=True):
        deviation = rows - typical
        size = np.maximum(size, np.abs(deviation).max(axis=0))
        step = np.maximum(step, np.abs(np.diff(deviation)).max(axis=0))
    return np.maximum(size[1:], size[:-1]), step
