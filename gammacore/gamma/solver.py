"""One ε-Huber fit with its certificate, on a design held in memory or on a recording of any length."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from gammacore.gamma import newton, rows
from gammacore.gamma.model import Certificate
from gammacore.gamma.newton import Loss
from gammacore.gamma.problem import Problem
from gammacore.parallel import CORES, parallel_map, spans
from gammacore.progress import Progress
from gammacore.values import Indices, Samples

_EXACT = 1e-22
_TARGET_GAP = 1e-9
_DENSE_SAMPLES = 20_000
_BLOCK_VALUES = 80_000
_SECTION_SAMPLES = 1 << 19
_MAX_SWEEPS = 60


def solve(
    X: Samples, y: Samples, prior: Samples, loss: Loss, start: Samples | None = None
) -> tuple[Samples, Certificate]:
    """The weights that minimise ½ wᵀ·prior·w + Σ L(y − Xᵀw)."""
    w = np.zeros(len(X)) if start is None else start.copy()
    e, counted, gram, steps = _descend(X, y, w, prior, np.zeros(len(w)), loss, _EXACT)
    _, _, pull, sums = newton.sweep(X, y, w, loss, 0.0, e, counted, gram)
    return w, _certify(w, prior, loss, pull, sums, gram, len(y), steps)


def solve_taps(
    problem: Problem, order: int, mu: float, loss: Loss, start: Samples | None, progress: Progress
) -> tuple[Samples, Certificate]:
    """`solve` on the taps of the training samples, which for a long recording are never all in memory.

    An excerpt gives nearly the right weights. A sweep through the recording then folds the samples that lie
    well inside a zone into one quadratic and keeps the few that might change zone. That small problem is
    solved exactly, and the next sweep certifies the answer or corrects it.
    """
    y, prior = problem.training_target, problem.prior(problem.size(order))
    n, k = len(y), len(prior)
    if n <= max(_DENSE_SAMPLES, 40 * k):
        return solve(problem.design(order, mu, problem.training), y, prior, loss, start)

    excerpt = rows.thinned(problem.training, max(int(np.sqrt(12 * n * k)) // 2, 10 * k))
    X, w = problem.design(order, mu, excerpt), np.zeros(k) if start is None else start.copy()
    e, *_ = _descend(X, problem.y.at(excerpt)[0], w, prior * (X.shape[1] / n), np.zeros(k), loss, 1e-5)
    margin = _margin(e, loss, share=2 * X.shape[1] / n)

    sections = _sections(problem, k)
    e, before, steps = np.empty(n), np.empty(n), 0
    last: tuple[Samples, float] | None = None
    for sweeps in range(_MAX_SWEEPS):
        part = progress.part(1 - 0.6**sweeps, 1 - 0.6 ** (sweeps + 1))
        work = partial(_sweep, problem, order, mu, w, loss, margin, e)
        columns, targets, pulls, sums = zip(
            *(b for s in parallel_map(work, sections, part) for b in s), strict=True
        )
        pull, gram = np.sum(pulls, axis=0), np.sum([section.gram for section in sections], axis=0)
        certificate = _certify(w, prior, loss, pull, np.sum(sums, axis=0), gram, n, steps)
        if certificate.gap <= _TARGET_GAP or sweeps == _MAX_SWEEPS - 1:
            break
        if last and certificate.objective >= last[1] * (1 - 1e-14) and certificate.converged:
            break
        if last and certificate.objective > last[1] * (1 + 1e-12):
            step, origin, last = w - last[0], last[0], None
            change = np.subtract(before, e, out=e)
            w = origin + step * newton.line_search(
                before, change, origin @ prior @ step, step @ prior @ step, loss, 0.0
            )
            continue
        last, e, before = (w.copy(), certificate.objective), before, e
        X, near = np.concatenate(columns, axis=1), np.concatenate(targets)
        folded = (np.tril(gram) + np.tril(gram, -1).T) / loss[1]
        # The unknown is the step from w, so that no large terms cancel.
        residuals, _, near_pull = _survey(X, near, w, loss)
        step = np.zeros(k)
        steps += _descend(X, residuals, step, prior + folded, pull - near_pull - prior @ w, loss, _EXACT)[3]
        w = w + step
    return w, certificate


@dataclass(frozen=True)
class _Section:
    """One thread's share of a long design: its blocks, and the Gram matrix of the samples folded so far."""

    blocks: list[tuple[int, int, Indices]]
    counted: newton.Flags
    gram: Samples


def _sections(problem: Problem, k: int) -> list[_Section]:
    n = len(problem.training_target)
    counted, parts = np.zeros(n, np.bool_), CORES * -(-n // (CORES * _SECTION_SAMPLES))
    where, width = problem.training - problem.delay, max(_BLOCK_VALUES // k, 500)
    return [
        _Section(
            [(a, b, rows.part(where, rows.between(a, b))) for a, b in spans(start, stop, width)],
            counted,
            np.zeros((k, k)),
        )
        for start, stop in pairwise(n * index // parts for index in range(parts + 1))
    ]


def _sweep(
    problem: Problem,
    order: int,
    mu: float,
    w: Samples,
    loss: Loss,
    margin: float,
    e: Samples,
    section: _Section,
) -> list[tuple[Samples, Samples, Samples, Samples]]:
    memory, y = problem.memory(order, mu), problem.training_target
    X = np.empty((len(w), max((b - a for a, b, _ in section.blocks), default=0)))
    results = []
    for a, b, where in section.blocks:
        memory.read(where, float(problem.intercept), X)
        results.append(newton.sweep(X, y[a:b], w, loss, margin, e[a:b], section.counted[a:b], section.gram))
    return results


def _margin(e: Samples, loss: Loss, share: float) -> float:
    """The distance from a change of zone within which this share of the residuals lie."""
    epsilon, delta, C = loss
    excess = np.abs(e) - epsilon
    distance = np.minimum(np.abs(excess - delta * C), np.abs(excess) if epsilon else np.inf)
    rank = int(min(share, 0.5) * len(e))
    # Ties, as in a flat stretch, could otherwise bring in most of the recording.
    return 0.999 * float(np.partition(distance, rank)[rank])


def _survey(X: Samples, y: Samples, w: Samples, loss: Loss) -> tuple[Samples, Samples, Samples]:
    """The residuals, the dual variables β, and Xβ."""
    e, beta, pull = np.empty(len(y)), np.empty(len(y)), np.empty(len(w))
    newton.combine(X, w, e)
    newton.influence(np.subtract(y, e, out=e), loss, beta, np.empty(len(y), np.bool_))
    newton.project(X, beta, pull)
    return e, beta, pull


def _descend(
    X: Samples, y: Samples, w: Samples, prior: Samples, pull: Samples, loss: Loss, tolerance: float
) -> tuple[Samples, newton.Flags, Samples, int]:
    e, counted, gram = np.empty(len(y)), np.zeros(len(y), np.bool_), np.zeros_like(prior)
    newton.combine(X, w, e)
    np.subtract(y, e, out=e)
    return e, counted, gram, newton.minimise(X, w, prior, pull, loss, tolerance, e, counted, gram)


def _certify(
    w: Samples, prior: Samples, loss: Loss, pull: Samples, sums: Samples, gram: Samples, n: int, steps: int
) -> Certificate:
    """With β = L′(e) as the dual point, the duality gap is ½‖w − Xβ‖²."""
    epsilon, delta, C = loss
    penalised = prior @ w
    mismatch, gap = pull - penalised, 0.0
    if not prior[0, 0]:
        # A free intercept needs Σβ = 0, which the samples in the quadratic zone make up between them.
        if gram[0, 0] >= 1:
            shift = pull[0] / gram[0, 0]
            mismatch, gap = mismatch - shift * gram[:, 0], delta * gram[0, 0] * shift**2 / 2
        elif abs(pull[0]) < C / 2:
            mismatch[0] = 0.0
    objective = float(w @ penalised / 2 + sums[0])
    return Certificate(
        epsilon=epsilon,
        delta=delta,
        C=C,
        objective=objective,
        gap=float(gap + mismatch @ mismatch / 2) / (objective or 1.0),
        steps=steps,
        samples=n,
        support_vectors=int(sums[1] + sums[2]),
        outliers=int(sums[2]),
    )
