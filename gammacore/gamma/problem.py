"""What an estimator learns from: signals, their robust scales, and the samples that can be used."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gammacore.errors import InputError
from gammacore.gamma import newton, rows
from gammacore.gamma.taps import Memory
from gammacore.values import Indices, Samples

BATCHES = 16
"""Validation errors are kept as the means of this many stretches, which are nearly independent."""

_SCALE_SAMPLES = 4096


def as_signals(x: ArrayLike, what: str = "input") -> Samples:
    """A row for each signal, given one signal or a column for each."""
    try:
        array = np.asarray(x)
        array = array.astype(np.float64, copy=False, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError(f"The {what} is not an array of real numbers.") from None
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"The {what} must have a row for each sample, but its shape is {array.shape}.")
    return np.ascontiguousarray(array.reshape(len(array), -1).T)


def robust_scales(signals: Samples, where: Indices, what: str) -> tuple[Samples, Samples]:
    """Each signal's centre and spread, from its quartiles, or from its moments if it is mostly one value."""
    zero, one = np.zeros(len(signals)), np.ones(len(signals))
    sample = np.sort(Memory(signals, zero, one, 1, 1.0).read(rows.thinned(where, _SCALE_SAMPLES))[1:])
    n = sample.shape[1]
    low, high = sample[:, n // 4], sample[:, -1 - n // 4]
    centre, scale = (low + high) / 2, (high - low) / 1.349
    for index in np.flatnonzero(scale <= 1e-6 * (sample[:, -1 - n // 8] - sample[:, n // 8])):
        values = signals[index, rows.mask(where, 0, signals.shape[1])]
        if values.min() == values.max():
            name = what if len(signals) == 1 else f"{what} number {index + 1}"
            raise InputError(
                f"The {name} is constant ({values[0]:g}) in the training range: nothing can be learnt."
            )
        scale[index] = values.std()
    return centre, scale


@dataclass(frozen=True, eq=False)
class Problem:
    """Estimate y[n] from the taps of x at n − delay. Designs and targets are standardised."""

    x: Samples
    y: Samples
    """One row."""
    delay: int
    autoregressive: bool
    intercept: bool
    burn_in: int
    centre: Samples
    scale: Samples
    target_centre: Samples
    target_scale: Samples
    training: Indices
    validation: Indices
    mended: int = 0
    """How many spikes in the inputs were replaced."""

    def size(self, order: int) -> int:
        """The number of weights, the intercept's included."""
        return 1 + order * len(self.x)

    def memory(self, order: int, mu: float) -> Memory:
        return Memory(self.x, self.centre, self.scale, order, mu)

    def design(self, order: int, mu: float, where: Indices) -> Samples:
        """Without an intercept the constant row is zero, and so its weight is too."""
        return self.memory(order, mu).read(where - self.delay, float(self.intercept))

    def target(self, where: Indices) -> Samples:
        y: Samples = Memory(self.y, self.target_centre, self.target_scale, 1, 1.0).read(where)[1]
        return y

    def prior(self, size: int) -> Samples:
        """The penalty's matrix. The intercept is free."""
        prior = np.eye(size)
        prior[0, 0] = not self.intercept
        return prior

    @cached_property
    def training_target(self) -> Samples:
        return self.target(self.training)

    @cached_property
    def validation_target(self) -> Samples:
        return self.target(self.validation)

    def validate(self, design: Samples, weights: Samples) -> Samples:
        """For each row of weights, the mean absolute error in each batch of the validation samples."""
        return newton.batch_errors(design, self.validation_target, weights, BATCHES)
