"""Several methods scored along one axis in repeated trials, with bootstrap confidence intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gammacore.results import Curve, Line, Ribbon, Table
from gammacore.values import Samples

INTERVAL_COLUMNS = ("95% from", "95% to")
_RESAMPLES = 2000


def resampled_means(scores: Samples) -> Samples:
    """The mean over trials (the first axis) of each bootstrap resample.

    Whole trials are drawn, so methods that were scored on the same signals stay paired.
    """
    rng, n = np.random.default_rng(0), len(scores)
    weights = (np.bincount(rng.integers(n, size=n), minlength=n) / n for _ in range(_RESAMPLES))
    return np.array([np.tensordot(row, scores, 1) for row in weights])


def confidence(resampled: Samples) -> Samples:
    """The two ends of the 95% interval."""
    return np.asarray(np.quantile(resampled, [0.025, 0.975], axis=0))


@dataclass(frozen=True, eq=False)
class Sweep:
    x_label: str
    y_label: str
    x: Samples
    methods: tuple[str, ...]
    scores: Samples
    """By trial, x and method."""

    @cached_property
    def means(self) -> Samples:
        return np.asarray(self.scores.mean(axis=0))

    @cached_property
    def resampled(self) -> Samples:
        return resampled_means(self.scores)

    def table(self, name: str, note: str) -> Table:
        figures = np.stack([self.means, *confidence(self.resampled)], axis=-1)
        rows = tuple(
            (x, method, *figures[i, j].tolist())
            for i, x in enumerate(self.x.tolist())
            for j, method in enumerate(self.methods)
        )
        columns = (self.x_label, "Method", self.y_label, *INTERVAL_COLUMNS)
        return Table(name=name, columns=columns, rows=rows, keys=2, note=self._note(note))

    def curve(self, name: str, note: str, *, log_y: bool = False) -> Curve:
        lower, upper = confidence(self.resampled)
        series: list[Line | Ribbon] = []
        for j, method in enumerate(self.methods):
            series.append(Line(name=method, x=self.x, y=self.means[:, j]))
            series.append(Ribbon(name="", x=self.x, lower=lower[:, j], upper=upper[:, j]))
        return Curve(
            name=name,
            x_label=self.x_label,
            y_label=self.y_label,
            series=tuple(series),
            log_y=log_y,
            note=self._note(note),
        )

    def _note(self, note: str) -> str:
        return f"{note} Means of {len(self.scores):,} trials, with 95% confidence intervals."
