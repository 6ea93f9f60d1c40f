"""Bringing a channel to another channel's sampling rate."""

import math

import numpy as np

from gammacore.compiled import compiled
from gammacore.errors import InputError
from gammacore.signals import Channel
from gammacore.values import Samples

MAX_RATIO = 10_000
_LOBES = 6


def aligned(channel: Channel, fs: float) -> Channel:
    """The channel at `fs` Hz, by Lanczos interpolation, widened against aliasing when the rate falls.

    A sample is missing if any that it leans on is. The first and last samples are held beyond the ends.
    """
    if math.isclose(channel.fs, fs, rel_tol=1e-9):
        return channel
    step = channel.fs / fs
    if not 1 / MAX_RATIO <= step <= MAX_RATIO:
        raise InputError(f"{channel.name} ({channel.fs:g} Hz) is too far from {fs:g} Hz to be aligned.")
    stretch = max(step, 1.0)
    reach, block = math.ceil(_LOBES * stretch) + 1, max(int((1 << 20) / stretch), 1)

    def read(start: int, stop: int) -> Samples:
        out = np.empty(stop - start)
        for first in range(start, stop, block):
            part = out[first - start : first - start + block]
            low = max(int(first * step) - reach, 0)
            source = channel.read(low, int((first + len(part)) * step) + reach)
            _interpolate(source, low, first, step, stretch, part)
        return out

    return Channel(channel.name, channel.unit, fs, math.ceil(channel.n_samples / step - 1e-6), read)


@compiled
def _interpolate(source: Samples, low: int, first: int, step: float, stretch: float, out: Samples) -> None:
    for n in range(len(out)):
        time = (first + n) * step
        total, mass = 0.0, 0.0
        for index in range(math.ceil(time - _LOBES * stretch), math.floor(time + _LOBES * stretch) + 1):
            angle = math.pi * (index - time) / stretch
            weight = _LOBES * math.sin(angle) * math.sin(angle / _LOBES) / angle**2 if angle else 1.0
            total += weight * source[min(max(index - low, 0), len(source) - 1)]
            mass += weight
        out[n] = total / mass
