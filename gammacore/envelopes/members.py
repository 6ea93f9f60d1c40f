"""The single filters of a set."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from gammacore.envelopes.blocks import as_channel, read_band
from gammacore.envelopes.bundles import Bundle
from gammacore.envelopes.planning import alternatives, bundle, design
from gammacore.kernels import Chain, KernelSet, TapBounds
from gammacore.kernels.base import require_few
from gammacore.signals import Channel
from gammacore.values import Samples


@dataclass(frozen=True)
class Member:
    """One filter at one sampling rate."""

    kernels: KernelSet
    fs: float

    @property
    def name(self) -> str:
        return self.kernels.label()

    def apply(self, x: ArrayLike) -> Samples:
        """The output, with ends and gaps treated as an envelope treats them."""
        return self.over(as_channel(x, self.fs)).read()

    def over(self, source: Channel) -> Channel:
        """The output as a lazy channel."""

        def read(start: int, stop: int) -> Samples:
            band = read_band(source, design(self.kernels, self.fs), start, stop)
            return (band.lower + band.upper) / 2

        return Channel(self.name, source.unit, source.fs, source.n_samples, read)

    def impulse_response(self) -> tuple[Samples, int]:
        """The taps and the centre, with y[n] = Σ taps[k]·x[n + centre − k]."""
        one = design(self.kernels, self.fs)
        return one.extremes(one.impulse())[0][one.reach - one.after : one.reach + one.before + 1], one.after


def in_turn(stages: tuple[KernelSet, ...]) -> KernelSet:
    return stages[0] if len(stages) == 1 else Chain(stages=stages)


def cover(kernels: KernelSet, fs: float) -> tuple[tuple[Member, ...], float]:
    """Filters that are dense in the set, and a distance.

    Every kernel of the set is within that distance, in absolute sum, of a mixture of neighbouring members.
    """
    members: list[KernelSet] = []
    distance = 0.0
    for chain in alternatives(kernels):
        if isinstance(bounds := chain[0], TapBounds):
            members += bounds.sample(3)
            distance = max(distance, float(np.sum(bounds.upper - bounds.lower)))
            continue
        stages = [bundle(plain, fs) for plain in chain]
        require_few(len(members) + int(np.prod([len(stage) for stage in stages], dtype=float)), kernels)
        whole = reduce(Bundle.then, stages)
        members += [in_turn(whole.stages(node)) for node in range(len(whole))]
        distance = max(distance, whole.distance)
    return tuple(Member(member, fs) for member in members), distance
