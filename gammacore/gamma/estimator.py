"""What all estimators share: checking the signals, splitting them, and searching whatever is left open."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gammacore.domains import Number, Spread, Switch
from gammacore.errors import InputError
from gammacore.gamma import rows
from gammacore.gamma.model import GammaModel
from gammacore.gamma.problem import Problem, as_signals, robust_scales
from gammacore.gamma.search import Search, Trial, Tuning, mu_grid
from gammacore.gamma.taps import refuse_overflow, settling
from gammacore.progress import SILENT, Progress
from gammacore.settings import Settings, setting
from gammacore.values import Indices, Samples

MAX_ORDER = 512
MAX_WEIGHTS = 2048
_FEWEST_VALIDATION = 4
_MOST_RIVALS = 24


@dataclass(frozen=True)
class Effort:
    """How widely an estimator searches. The final fit uses all the training samples regardless."""

    orders: Sequence[int] = range(1, 33)
    most_orders: int = 64
    mu_spacing: float = 1 / 3
    refinements: int = 10
    samples: int = 16_384


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with the search that led to it."""

    model: GammaModel
    problem: Problem
    search: Search | None = None

    def rivals(self) -> list[GammaModel]:
        """The linear models tried that validation cannot tell from the best. Of many, an even selection."""
        trials = [trial for trial in self.search.trials if trial.weights is not None] if self.search else []
        if not trials:
            return []
        best = min(trials, key=lambda trial: trial.score)
        close = sorted((t for t in trials if t.rivals(best)), key=lambda t: (t.order, t.mu, t.score))
        return [
            GammaModel.of(self.problem, trial.order, trial.mu, trial.weights)
            for trial in close[:: -(-len(close) // _MOST_RIVALS) or 1]
            if trial.weights is not None
        ]


class Estimator(Settings, ABC):
    """A way to fit a model. Ranges and lists are searched, and so is whatever is left as None."""

    order: Spread[int] | None = setting(
        "Order",
        Number(1, MAX_ORDER, integer=True, spread=True),
        default=None,
        blank="automatic",
        help="How many taps each input has. Give one number, or a range such as 1:32 to search.",
    )
    standardise: bool = setting(
        "Standardise",
        Switch(),
        default=True,
        advanced=True,
        help="Scale each signal by its spread in the training range, so that units make no difference.",
    )
    intercept: bool = setting(
        "Fit an offset", Switch(), default=True, advanced=True, help="Add a constant, which is not penalised."
    )
    burn_in: int | None = setting(
        "Start-up",
        Number(0, 1e9, integer=True),
        default=None,
        blank="automatic",
        unit="samples",
        advanced=True,
        help="How many samples to leave out at the start and after each gap, while the memory fills.",
    )

    effort: ClassVar[Effort] = Effort()

    @property
    def label(self) -> str:
        """Its name in a table of models."""
        return self.title

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        delay: int | None = None,
        progress: Progress = SILENT,
    ) -> GammaModel:
        """A model of y[n] from x up to n − delay. `x` is one signal, or has a column for each.

        Without `y`, x is predicted from its own past, `delay` samples ahead. Open settings are chosen on the
        last quarter of the samples, and the model is then fitted to them all.
        """
        return self.train(x, y, delay=delay, progress=progress).model

    def train(
        self,
        x: ArrayLike,
        y: ArrayLike | None = None,
        *,
        training: tuple[int, int] | None = None,
        validation: tuple[int, int] | None = None,
        delay: int | None = None,
        progress: Progress = SILENT,
    ) -> Fit:
        """Like `fit`, with the search kept. Given `validation` samples, the weights never learn from them."""
        problem, orders = self._pose(x, y, training, validation, delay)
        mus, options = self._mus(), self._options()
        tuning = {name: values[0] for name, values in options.items()}
        if not self._searches():
            chosen = Trial(orders[0], mus[0], tuning, np.empty(0))
            return Fit(self._finish(problem, chosen, progress), problem)

        learn, check = problem.training, problem.validation
        if validation is None:
            total = rows.count(learn)
            cut = total - max(total // 4, _FEWEST_VALIDATION)
            learn, check = (rows.part(learn, rows.between(*ends)) for ends in ((0, cut), (cut, total)))
        effort = self._effort()
        limit = max(
            min(effort.samples, 64 * effort.samples // problem.size(orders[-1])), 8 * problem.size(orders[-1])
        )
        excerpt = replace(problem, training=rows.thinned(learn, limit), validation=rows.thinned(check, limit))
        problem, excerpt = self._prepare(problem, excerpt, orders, tuning)
        search = Search(
            partial(self._scan, excerpt),
            orders,
            mus,
            options,
            refinements=effort.refinements if self._refines_mu() else 0,
            threaded=rows.count(learn) * problem.size(orders[-1]) > 4000,
            progress=progress.part(0.0, 0.85),
        )
        chosen = search.run()
        progress.report(0.85, "Fitting")
        return Fit(self._finish(problem, chosen, progress.part(0.85, 1.0)), problem, search)

    @abstractmethod
    def _scan(self, problem: Problem, mu: float, orders: Sequence[int], tuning: Tuning) -> list[Trial]:
        """Fit and validate each of the ascending orders."""

    @abstractmethod
    def _finish(self, problem: Problem, chosen: Trial, progress: Progress) -> GammaModel:
        """Fit the chosen settings to all the training samples."""

    def _mus(self) -> list[float]:
        return [1.0]

    def _refines_mu(self) -> bool:
        return False

    def _options(self) -> dict[str, Sequence[float]]:
        return {}

    def _effort(self) -> Effort:
        return self.effort

    def _prepare(
        self, problem: Problem, excerpt: Problem, orders: list[int], tuning: Tuning
    ) -> tuple[Problem, Problem]:
        """A chance to mend the signals before the search."""
        return problem, excerpt

    def _searches(self) -> bool:
        choices = (self._mus(), *self._options().values())
        return not isinstance(self.order, int) or any(len(values) > 1 for values in choices)

    def _orders(self, samples_per_input: int) -> list[int]:
        """The orders to try. Those that the samples could not determine are dropped, but for the lowest."""
        effort = self._effort()
        if isinstance(self.order, tuple):
            low, high = self.order
            few = high - low < effort.most_orders
            spread = range(low, high + 1) if few else np.geomspace(low, high, effort.most_orders).round()
            orders, most = sorted({int(order) for order in spread}), samples_per_input // 3
        elif self.order is None:
            orders, most = list(effort.orders), samples_per_input // 8
        else:
            return sorted(set(self.order)) if isinstance(self.order, list) else [self.order]
        return [order for order in orders if order <= most] or orders[:1]

    def _pose(
        self,
        x: ArrayLike,
        y: ArrayLike | None,
        training: tuple[int, int] | None,
        validation: tuple[int, int] | None,
        delay: int | None,
    ) -> tuple[Problem, list[int]]:
        inputs, target, delay = _signals(x, y, delay)
        present, known = rows.present(inputs), rows.present(target)
        if training and validation and max(training[0], validation[0]) < min(training[1], validation[1]):
            raise InputError("The training and validation ranges overlap.", setting="validation_s")
        if training or validation:
            learnable = rows.common(
                known, rows.between(*(training or (0, validation[0] if validation else 0)))
            )
        else:
            learnable = known
        for what, where in (("input", present), ("target", learnable)):
            if not rows.count(where):
                raise InputError(f"The {what} has no samples in the training range: all are missing.")

        def usable(burn_in: int, where: Indices = learnable) -> Indices:
            return rows.common(rows.settled(present, delay, burn_in), where)

        mus = self._mus()
        if self.burn_in is None:
            available = rows.count(usable(0))
            orders = self._orders(available // len(inputs))
            # All candidates start after the slowest one's transient, unless that costs a tenth of the samples.
            lag = max(delay, 0)
            longest = max(settling(orders[-1], mu) for mu in (mus[0], mus[-1]))
            burn_in = lag + max(min(longest, available // (10 * len(present))), orders[-1])
            while self.order is None and len(orders) > 1 and rows.count(usable(burn_in)) < available / 2:
                orders = orders[: len(orders) // 2]
                burn_in = lag + orders[-1]
            learn = usable(burn_in)
        else:
            burn_in, learn = self.burn_in, usable(self.burn_in)
            orders = self._orders(rows.count(learn) // len(inputs))

        refuse_overflow(orders[0], mus[0])
        if orders[-1] * len(inputs) > MAX_WEIGHTS:
            raise InputError(
                f"{len(inputs)} inputs of order {orders[-1]} make more than the limit of {MAX_WEIGHTS} weights.",
                "order",
            )
        check = usable(burn_in, rows.common(known, rows.between(*validation))) if validation else learn[:0]
        needed = max(orders[0] * len(inputs) + 1, 8) + _FEWEST_VALIDATION * (
            self._searches() and not validation
        )
        if rows.count(learn) < needed:
            raise InputError(
                f"The training range is too short: order {orders[0]} needs {needed} samples, and "
                f"{rows.count(learn)} are left after gaps and a start-up of {burn_in}."
            )
        if validation and self._searches() and rows.count(check) < _FEWEST_VALIDATION:
            raise InputError(f"The validation range is too short: it has {rows.count(check)} usable samples.")

        scales = [*robust_scales(inputs, learn - delay, "input"), *robust_scales(target, learn, "target")]
        for centre, scale in (scales[:2], scales[2:]):
            if not (self.standardise and self.intercept):
                centre[:] = 0.0
            if not self.standardise:
                scale[:] = 1.0
        centre, scale, target_centre, target_scale = scales
        return Problem(
            inputs,
            target,
            delay,
            y is None,
            self.intercept,
            burn_in,
            centre,
            scale,
            target_centre,
            target_scale,
            learn,
            check,
        ), orders


class GammaEstimator(Estimator, ABC):
    """An estimator whose memory has a μ."""

    mu: Spread[float] | None = setting(
        "Memory μ",
        Number(0, 2, spread=True, exclusive=True),
        default=None,
        blank="automatic",
        help="1 is an ordinary delay line. Lower values remember further back, in less detail; higher ones "
        "favour fast changes. Give one number, or a range such as 0.05:1 to search.",
    )

    def _mus(self) -> list[float]:
        return mu_grid(self.mu, self._effort().mu_spacing)

    def _refines_mu(self) -> bool:
        return self.mu is None or isinstance(self.mu, tuple)


def candidates(value: Spread[float] | None, default: Sequence[float]) -> Sequence[float]:
    """The values to try for a setting. A range is tried from its middle outwards."""
    if isinstance(value, tuple):
        spread = (np.geomspace if value[0] else np.linspace)(*value, 7)
        return [float(spread[index]) for index in (3, 2, 4, 1, 5, 0, 6)]
    return default if value is None else value if isinstance(value, list) else [value]


def linear_trials(
    problem: Problem,
    mu: float,
    orders: Sequence[int],
    tuning: Tuning,
    weights: Samples,
    scales: Samples | None = None,
) -> list[Trial]:
    """Validate a row of zero-padded weights for each order."""
    errors = problem.validate(problem.design(orders[-1], mu, problem.validation), weights)
    return [
        Trial(
            order,
            mu,
            tuning,
            errors[i],
            weights[i, : problem.size(order)],
            1.0 if scales is None else scales[i],
        )
        for i, order in enumerate(orders)
    ]


def _signals(x: ArrayLike, y: ArrayLike | None, delay: int | None) -> tuple[Samples, Samples, int]:
    inputs = as_signals(x)
    target = inputs if y is None else as_signals(y, "target")
    if target.shape[1] != inputs.shape[1]:
        raise InputError(f"The input has {inputs.shape[1]} samples but the target has {target.shape[1]}.")
    if len(target) > 1:
        raise InputError(f"The signal to predict must be one column, not {len(target)}.")
    delay = int(y is None) if delay is None else int(delay)
    if y is None and delay < 1:
        raise InputError(f"A signal is predicted at least 1 sample ahead, not {delay}.")
    return inputs, target, delay
