"""Finite kernels side by side, and their outputs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from gammacore.compiled import compiled
from gammacore.envelopes.spectra import Response
from gammacore.envelopes.splines import Gauge, patches, to_corners
from gammacore.errors import InputError
from gammacore.kernels.base import KernelSet
from gammacore.kernels.finite import Finite
from gammacore.kernels.own import Kernels
from gammacore.progress import Progress
from gammacore.values import Samples

MAX_VALUES = 20_000_000
"""The most taps, of all kernels together."""

_DIRECT_TAPS = 128
"""Longer kernels are applied through the FFT."""


@dataclass(frozen=True, eq=False)
class Bank:
    """Kernels as rows, with y[n] = Σ taps[k]·x[n + centre − k]."""

    nodes: Samples
    corners: Samples
    centre: int
    stages: Callable[[int], tuple[KernelSet, ...]]
    """The filters that make up a node."""
    slack: float = 0.0

    @classmethod
    def of(cls, kernels: Kernels) -> "Bank":
        taps = kernels.taps.copy()
        return cls(taps, taps, kernels.centre, lambda index: (kernels.row(index),))

    def __len__(self) -> int:
        return len(self.nodes)

    @property
    def before(self) -> int:
        return int(self.nodes.shape[1]) - 1 - self.centre

    @cached_property
    def norm(self) -> float:
        return float(np.abs(self.corners).sum(axis=1).max()) + self.slack

    @cached_property
    def cost_ns(self) -> float:
        """A rough time for each sample."""
        return float(np.sum(0.5 + 0.04 * np.minimum(np.count_nonzero(self.corners, axis=1), _DIRECT_TAPS)))

    def then(self, other: "Bank") -> "Bank":
        if other is UNIT or self is UNIT:
            return self if other is UNIT else other
        length = self.nodes.shape[1] + other.nodes.shape[1] - 1
        _require_room(len(self) * len(other) * length)

        def joined(first: Samples, second: Samples) -> Samples:
            spectrum = np.fft.rfft(first, length)[:, None] * np.fft.rfft(second, length)
            return np.fft.irfft(spectrum, length).reshape(-1, length)

        return Bank(
            joined(self.nodes, other.nodes),
            joined(self.corners, other.corners),
            self.centre + other.centre,
            lambda index: self.stages(index // len(other)) + other.stages(index % len(other)),
            self.slack * other.norm + other.slack * self.norm,
        )

    def response(self, taps: Samples, omega: Samples) -> Response:
        result = np.zeros((len(taps), len(omega)), np.complex128)
        for start in range(0, taps.shape[1], 1024):
            part = taps[:, start : start + 1024]
            phase = np.outer(self.centre - start - np.arange(part.shape[1]), omega)
            result += part @ np.cos(phase) + 1j * (part @ np.sin(phase))
        return result

    def outputs(self, taps: Samples, x: Samples, margin: int, progress: Progress) -> Iterator[Samples]:
        """The output of each row of `taps`, less `margin` samples at each end."""
        window = x[margin - self.before : len(x) - margin + self.centre]
        if self is UNIT:
            yield window
            return
        count, length = len(x) - 2 * margin, taps.shape[1]
        size = 1 << math.ceil(math.log2(min(max(4 * length, 1024), len(window))))
        spectrum = None
        for kernel in taps:
            progress.check()
            used = np.flatnonzero(kernel)
            first, last = (used[0], used[-1]) if len(used) else (0, 0)
            if last - first < _DIRECT_TAPS or count < _DIRECT_TAPS:
                yield _convolve(window[length - 1 - last :], kernel[first : last + 1][::-1].copy(), count)
                continue
            if spectrum is None:  # Overlap-save, with the signal transformed once for all the kernels.
                hop = size - length + 1
                padded = np.pad(window, (0, -count % hop), "edge")
                spectrum = np.fft.rfft(sliding_window_view(padded, size)[::hop])
            yield np.fft.irfft(spectrum * np.fft.rfft(kernel, size), size)[:, length - 1 :].reshape(-1)[
                :count
            ]


UNIT = Bank(np.ones((1, 1)), np.ones((1, 1)), 0, lambda _: ())
"""The kernel that changes nothing."""


def bank(family: Finite, fs: float, progress: Progress) -> Bank:
    def taps(values: dict[str, Samples]) -> Samples:
        return family.kernels(fs, **values)[0]

    gauge = Gauge(taps, lambda rows: np.abs(rows).sum(axis=1))
    found, pieces, count = [], [], 0
    for patch in patches(family, fs, lambda _: gauge, progress):
        found.append(patch)
        pieces.append(family.kernels(fs, **patch.values))
        count += len(patch)
        _require_room(count * pieces[-1][0].shape[1])
    centre = max(own for _, own in pieces)
    before = max(rows.shape[1] - own for rows, own in pieces)
    _require_room(count * (centre + before))
    nodes = [np.pad(rows, ((0, 0), (centre - own, before + own - rows.shape[1]))) for rows, own in pieces]
    owners = [(patch, index) for patch in found for index in range(len(patch))]
    return Bank(
        np.concatenate(nodes),
        np.concatenate([to_corners(rows, patch.axes) for rows, patch in zip(nodes, found, strict=True)]),
        centre,
        lambda index: (owners[index][0].member(owners[index][1]),),
        max(patch.slack for patch in found),
    )


def _require_room(values: int) -> None:
    if values > MAX_VALUES:
        raise InputError(f"These kernels have more than {MAX_VALUES:,} taps in all. Narrow or fix a range.")


@compiled
def _convolve(x: Samples, weights: Samples, count: int) -> Samples:
    """Σ weights[k]·x[n + k], in stretches that stay in the cache and four taps at a time."""
    y = np.zeros(count)
    whole = len(weights) // 4 * 4
    for start in range(0, count, 1024):
        part = y[start : start + 1024]
        for k in range(0, whole, 4):
            a, b, c, d = weights[k : k + 4]
            shifted = x[start + k :]
            for n in range(len(part)):
                part[n] += a * shifted[n] + b * shifted[n + 1] + c * shifted[n + 2] + d * shifted[n + 3]
        for k in range(whole, len(weights)):
            a, shifted = weights[k], x[start + k :]
            for n in range(len(part)):
                part[n] += a * shifted[n]
    return y
