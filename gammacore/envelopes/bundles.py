"""The tight method: run filters at the nodes, mix their outputs into corners, and keep the extremes."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache, partial

import numpy as np

from gammacore.envelopes import spectra
from gammacore.envelopes.banks import UNIT, Bank
from gammacore.envelopes.bounding import Bounds, Design, Extreme, fold
from gammacore.envelopes.grids import Grid, best_columns
from gammacore.envelopes.splines import to_corners
from gammacore.envelopes.sweeps import aligned, from_columns, to_columns
from gammacore.kernels.base import KernelSet
from gammacore.progress import SILENT, Progress
from gammacore.values import Samples

_MAX_CYCLIC_VALUES = 4_000_000


class Bundle(Design):
    """Any kernel of a bank, followed by any filter of any of the grids, if there are grids."""

    enumerable = True

    def __init__(self, bank: Bank = UNIT, grids: Sequence[Grid] = ()) -> None:
        self.bank, self.grids = bank, grids
        self.before = bank.before + max((grid.cascades.before for grid in grids), default=0)
        self.after = bank.centre + max((grid.cascades.after for grid in grids), default=0)
        self._margin = self.before - bank.before
        self.slack = bank.slack + 1e-14 * bank.norm
        if grids:
            recursive = max(grid.slack for grid in grids)
            self.slack = recursive if bank is UNIT else self.slack * self._grids_norm + recursive * bank.norm
        self._layout = lru_cache(64)(partial(best_columns, grids, margin=self._margin))
        at_rest = [to_corners(grid.response(np.zeros(1)), grid.axes).real for grid in grids] or [
            np.ones((1, 1))
        ]
        gains = np.concatenate(at_rest) * bank.corners.sum(axis=1)
        self.gain = float(gains.min()), float(gains.max())

    def __len__(self) -> int:
        return len(self.bank) * (sum(map(len, self.grids)) or 1)

    @property
    def reach(self) -> int:
        return self._margin + max(self.bank.before, self.bank.centre)

    @cached_property
    def norm(self) -> float:
        """A bound on the absolute sum of any of its kernels."""
        return self.bank.norm * self._grids_norm

    @property
    def _grids_norm(self) -> float:
        return max((grid.norm for grid in self.grids), default=1.0)

    def then(self, other: "Bundle") -> "Bundle":
        both = [first.then(second) for first in self.grids for second in other.grids]
        return Bundle(self.bank.then(other.bank), both or self.grids or other.grids)

    def extremes(self, x: Samples, progress: Progress = SILENT) -> Bounds:
        n_samples = len(x) - 2 * self.reach
        count = self._layout(n_samples)[1] if self.grids else 1
        lower, upper = (aligned((-(-n_samples // count), count)) for _ in range(2))
        lower.fill(np.inf)
        upper.fill(-np.inf)
        for output in self._finite(self.bank.corners, x, progress):
            if not self.grids:
                fold(output, output, lower.reshape(-1), upper.reshape(-1))
                continue
            columns = to_columns(output, self._margin, count)
            for grid in self.grids:
                grid.widen(columns, self._margin, lower, upper, progress)
        return from_columns(lower, n_samples), from_columns(upper, n_samples)

    def cost_ns(self, n_samples: int) -> float:
        recursive = self._layout(n_samples)[0] if self.grids else 0
        return self.bank.cost_ns * (n_samples + 2 * self._margin) + len(self.bank) * recursive

    def cyclic(self, period: Samples, progress: Progress = SILENT) -> Bounds:
        """A repeating signal has only so many frequencies, so the length of the kernels costs nothing."""
        count = len(period)
        if self.cyclic_cost_ns(count) == self.cost_ns(count):
            return super().cyclic(period, progress)
        spectrum, omega = np.fft.rfft(period), 2 * np.pi * np.fft.rfftfreq(count)
        lower, upper = np.full(count, np.inf), np.full(count, -np.inf)
        for rows in self.responses(omega, mixed=True):
            progress.check()
            outputs = np.fft.irfft(rows * spectrum, count)
            fold(outputs.min(axis=0), outputs.max(axis=0), lower, upper)
        return lower, upper

    def cyclic_cost_ns(self, n_samples: int) -> float:
        if not self.grids or max(map(len, self.grids)) * n_samples > _MAX_CYCLIC_VALUES:
            return self.cost_ns(n_samples)
        return min(self.cost_ns(n_samples), 20.0 * n_samples * (len(self) + self.bank.nodes.shape[1]))

    def corners(self, x: Samples, progress: Progress = SILENT) -> Iterator[Samples]:
        return self._outputs(x, progress, mixed=True)

    def nodes(self, x: Samples, progress: Progress = SILENT) -> Iterator[Samples]:
        """The outputs of the filters that are run, as rows in the order of `stages`, some at a time."""
        return self._outputs(x, progress, mixed=False)

    def stages(self, node: int) -> tuple[KernelSet, ...]:
        row, index = divmod(node, len(self) // len(self.bank))
        for grid in self.grids:
            if index < len(grid):
                return self.bank.stages(row) + grid.stages(index)
            index -= len(grid)
        return self.bank.stages(row)

    def attaining(self, x: Samples) -> tuple[Extreme, Extreme]:
        outputs = np.concatenate(list(self.nodes(x)))[:, 0]
        low, high = int(outputs.argmin()), int(outputs.argmax())
        return Extreme(outputs[low], self.stages(low)), Extreme(outputs[high], self.stages(high))

    def responses(self, omega: Samples, mixed: bool) -> Iterator[spectra.Response]:
        """The responses of the corners or of the nodes, as rows, some at a time."""
        finite = self.bank.response(self.bank.corners if mixed else self.bank.nodes, omega)
        if not self.grids:
            yield finite
        for grid in self.grids:
            recursive = to_corners(grid.response(omega), grid.axes) if mixed else grid.response(omega)
            yield from (row * recursive for row in finite)

    def frequencies(self) -> Samples:
        """From 0 to π, close enough together for every response to be smooth on them."""
        even = np.linspace(0, np.pi, 4 * self.bank.nodes.shape[1])
        if not self.grids:
            return even
        sections = np.concatenate([grid.cascades.forward.reshape(1, -1, 5) for grid in self.grids], axis=1)
        return np.union1d(even, spectra.resolving(sections))

    def _outputs(self, x: Samples, progress: Progress, mixed: bool) -> Iterator[Samples]:
        for output in self._finite(self.bank.corners if mixed else self.bank.nodes, x, progress):
            if not self.grids:
                yield output[None]
            for grid in self.grids:
                rows = grid.outputs(output, self._margin, progress)
                yield to_corners(rows, grid.axes) if mixed else rows

    def _finite(self, taps: Samples, x: Samples, progress: Progress) -> Iterator[Samples]:
        return self.bank.outputs(taps, x, self.reach - self._margin, progress)
