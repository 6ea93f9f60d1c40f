"""Spikes in an input. The loss cannot resist them, because they pass through the taps into many estimates."""

from dataclasses import replace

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


def despiked(problem: Problem) -> Problem | None:
    """The problem with its inputs' isolated spikes mended, or None if there are none.

    The samples that a spike first reaches are left out, since the mending is only a guess.
    """
    used = np.concatenate([problem.training, problem.validation]) - problem.delay
    typical = rows.thinned(problem.training, _SAMPLES) - problem.delay
    sample = np.concatenate([np.arange(start, stop) for start, stop in typical])
    sample = sample[(sample >= _REACH) & (sample < problem.x.shape[1] - _REACH)]
    if len(sample) < 8 * len(_NEIGHBOURS):
        return None
    x, spiked = problem.x, np.zeros(problem.x.shape[1], np.bool_)
    for index, signal in enumerate(problem.x):
        changes = np.abs(signal[sample] - signal[sample - 1])
        threshold = 3 * float(np.quantile(changes[np.isfinite(changes)], 0.6))
        marks = np.zeros(len(signal), np.bool_)
        medians = _mark(signal, int(used.min()), int(used.max()), threshold, marks)
        if len(medians):
            x = x.copy() if x is problem.x else x
            x[index, marks] = medians
            _interpolate(x[index], marks, sample)
            spiked |= marks
    if x is problem.x:
        return None
    # In self-prediction a mended sample has seen those after it, and is itself no true target.
    touched = spiked.copy()
    for lag in range(1, 2 * problem.autoregressive + 1):
        touched[lag:] |= spiked[:-lag]
    kept = runs(~touched) + problem.delay
    if problem.autoregressive:
        kept = rows.common(kept, runs(~spiked))
    return replace(
        problem,
        x=x,
        mended=int(spiked.sum()),
        training=rows.common(problem.training, kept),
        validation=rows.common(problem.validation, kept),
    )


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
    """Hampel's rule: mark what is far from the median of its neighbours, given their spread. Returns those."""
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
