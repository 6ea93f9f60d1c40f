"""Spikes in an input. The loss cannot resist them, because they pass through the taps into many estimates."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gammacore.compiled import compiled
from gammacore.gamma import rows
from gammacore.gamma.problem import Problem
from gammacore.signals import runs
from gammacore.values import Indices, Samples

_REACH = 4
_NEIGHBOURS = np.r_[-_REACH:0, 1 : _REACH + 1]
_SAMPLES = 8192


@dataclass(frozen=True, eq=False)
class Mend:
    x: Samples
    spikes: NDArray[np.bool_]

    def applied(self, problem: Problem) -> Problem:
        problem = replace(problem, x=problem.x._replace(values=self.x), mended=int(self.spikes.sum()))
        if not problem.autoregressive:
            return problem
        # A spike is no true target. Nor are the next two samples fair ones, since its mending has seen them.
        kept = runs(np.convolve(self.spikes, np.ones(3, np.bool_))[:-2] == 0)
        learnable, checkable = rows.common(problem.learnable, kept), rows.common(problem.checkable, kept)
        return replace(problem, learnable=learnable, checkable=checkable)


def find_spikes(problem: Problem) -> Mend | None:
    """The inputs with their isolated spikes mended, or None if there are none."""
    signals = problem.x.values
    used = np.concatenate([problem.training, problem.validation]) - problem.delay
    sample = np.concatenate(
        [np.arange(*run) for run in rows.thinned(problem.training, _SAMPLES) - problem.delay]
    )
    sample = sample[(sample >= _REACH) & (sample < signals.shape[1] - _REACH)]
    if len(sample) < 8 * len(_NEIGHBOURS):
        return None
    x, spikes = signals, np.zeros(signals.shape[1], np.bool_)
    for index, signal in enumerate(signals):
        changes = np.sort(np.abs(signal[sample] - signal[sample - 1]))
        marks = np.zeros(len(signal), np.bool_)
        medians = _mark(signal, int(used.min()), int(used.max()), 3 * changes[int(0.6 * len(changes))], marks)
        if len(medians):
            x = x.copy() if x is signals else x
            x[index, marks] = medians
            _interpolate(x[index], marks, sample)
            spikes |= marks
    return None if x is signals else Mend(x, spikes)


def _interpolate(signal: Samples, marks: NDArray[np.bool_], sample: Indices) -> None:
    """Improve the marked samples by regression on their neighbours, learnt where nothing is marked."""
    around = sample[:, None] + _NEIGHBOURS
    clean = ~marks[sample] & ~marks[around].any(axis=1) & np.isfinite(signal[around].sum(axis=1))
    if clean.sum() < 4 * len(_NEIGHBOURS):
        return
    centre = signal[sample[clean]].mean()
    weights = np.linalg.lstsq(signal[around[clean]] - centre, signal[sample[clean]] - centre, rcond=1e-6)[0]
    where = np.flatnonzero(marks)
    around = where[:, None] + _NEIGHBOURS
    alone = ~marks[around].any(axis=1)
    signal[where[alone]] = centre + (signal[around[alone]] - centre) @ weights


@compiled
def _mark(x: Samples, start: int, stop: int, threshold: float, marks: NDArray[np.bool_]) -> Samples:
    """Mark what is far from its neighbours' median, given their spread. Returns the medians."""
    medians, found = np.empty(len(x)), 0
    window = np.empty(2 * _REACH + 1)
    for n in range(max(start, _REACH), min(stop, len(x) - _REACH)):
        if not max(abs(x[n] - x[n - 1]), abs(x[n] - x[n + 1])) > threshold:
            continue
        for i in range(len(window)):
            value, at = x[n - _REACH + i], i
            while at and window[at - 1] > value:
                window[at] = window[at - 1]
                at -= 1
            window[at] = value
        spread = max(threshold, 3 * (window[-3] - window[2]))
        if abs(x[n] - window[_REACH]) > spread and np.isfinite(window.sum()):
            marks[n], medians[found] = True, window[_REACH]
            found += 1
    return medians[:found].copy()
