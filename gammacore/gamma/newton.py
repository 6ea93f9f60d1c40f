"""The exact ε-Huber optimum by Newton's method on the primal.

A design `X` has a row for each feature and a column for each sample, and only its first len(w) rows count.
The objective is piecewise quadratic: its Hessian is the prior plus the Gram matrix, over δ, of the samples
in the loss's quadratic zone. That matrix is kept, and corrected by the samples that change zone.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gammacore.compiled import compiled, vectorised
from gammacore.values import Indices, Samples

Loss: TypeAlias = tuple[float, float, float]
"""ε, δ and C."""
Flags: TypeAlias = NDArray[np.bool_]

_MAX_STEPS = 400
_MAX_STAGES = 30
_PANEL = 248
_SMALLEST_SCALE = 1e-8


@compiled
def minimise(
    X: Samples,
    w: Samples,
    prior: Samples,
    pull: Samples,
    loss: Loss,
    tolerance: float,
    e: Samples,
    counted: Flags,
    gram: Samples,
) -> int:
    """Move `w` to the minimum of ½ wᵀ·prior·w − pullᵀw + Σ L(y − Xᵀw), and return the number of steps.

    `e` holds the residuals of `w` and `gram` the Gram matrix of the `counted` samples, before and after.
    It ends when a step would gain less than `tolerance` times the loss.
    """
    k, n = len(w), len(e)
    epsilon, final, C = loss
    beta, change, quadratic = np.empty(n), np.empty(n), np.empty(n, np.bool_)
    slope, downhill, step, curved = np.empty(k), np.empty(k), np.empty(k), np.empty(k)
    factor = np.empty((k, k))

    # Newton's method is blind with few samples in the quadratic zone. So widen it, then narrow it in stages.
    delta, enough = final, min(n // 3, 2 * k) if _dot(w, w) else n // 3
    for _ in range(_MAX_STAGES):
        total, inside, beyond = influence(e, (epsilon, delta, C), beta, quadratic)
        if inside >= enough or beyond <= inside:
            break
        delta *= 10

    steps, last_gain = 0, np.inf
    while steps < _MAX_STEPS:
        total, inside, _ = influence(e, (epsilon, delta, C), beta, quadratic)
        changed = regram(X, k, quadratic, counted, gram)
        project(X, beta, downhill)
        for i in range(k):
            slope[i] = _dot(prior[i, :k], w) - pull[i]
            downhill[i] -= slope[i]
        if changed or last_gain == np.inf:
            _factorise(prior, gram, delta, factor)
        _substitute(factor, downhill, step)
        gain = _dot(downhill, step) / 2
        at_rounding = not changed and gain > last_gain / 2 and gain < 1e-12 * total
        if at_rounding or not gain > (tolerance if delta == final else 1e-4) * (total + _dot(w, w) / 2):
            if delta == final:
                break
            delta, last_gain = delta / 10 if delta > 11 * final else final, np.inf
            if inside < n // 8:
                # Summed afresh, or the rounding of the many samples that left would swamp the few that stay.
                gram[:], counted[:] = 0.0, False
            continue
        combine(X, step, change)
        for i in range(k):
            curved[i] = _dot(prior[i, :k], step)
        t = line_search(e, change, _dot(slope, step), _dot(curved, step), (epsilon, delta, C), 2 * gain)
        if not np.isfinite(t * _dot(change, change)):
            break
        _add(w, t, step)
        _add(e, -t, change)
        steps, last_gain = steps + 1, gain
    return steps


@compiled
def path(
    X: Samples, y: Samples, sizes: Indices, prior: Samples, given: Loss, ratios: Loss
) -> tuple[Samples, Samples]:
    """The optimal weights, and the residual scale, using each number of features in `sizes`.

    Each solution starts the next. The parts of the loss that are NaN in `given` follow the residual scale.
    """
    n, most = len(y), sizes[-1]
    weights, scales = np.zeros((len(sizes), most)), np.empty(len(sizes))
    w, pull, gram, column = np.zeros(most), np.zeros(most), np.zeros((most, most)), np.empty(n)
    e, counted = y.copy(), np.zeros(n, np.bool_)
    adapts = np.isnan(given[0] + given[1] + given[2])
    scale = _residual_scale(e, pull[:0]) if adapts else 1.0
    if adapts:
        # While the scale is still far off, least squares finds it without any sample changing zone.
        for _ in range(4):
            _, delta, _ = scaled_loss(given, ratios, scale, n)
            minimise(X, w[: sizes[0]], prior, pull, (0.0, delta, 1e30), 1e-3, e, counted, gram)
            last, scale = scale, _residual_scale(e, w[: sizes[0]])
            if scale > last / 2:
                break
    for index, k in enumerate(sizes):
        for j in range(sizes[index - 1] if index else k, k):
            _keep(X[j], counted, column)
            project(X, column, gram[j, : j + 1])
        for _ in range(12):
            scales[index] = scale
            minimise(X, w[:k], prior, pull, scaled_loss(given, ratios, scale, n), 1e-8, e, counted, gram)
            scale = _residual_scale(e, w[:k]) if adapts else 1.0
            if 0.8 < scale / scales[index] < 1.25:
                break
        _add(weights[index], 1.0, w)
    return weights, scales


@compiled
def scaled_loss(given: Loss, ratios: Loss, scale: float, n: int) -> Loss:
    """`given` with its NaNs filled in. `ratios` are ε / scale, δ / scale² and δC / scale."""
    epsilon, delta, C = given
    knee = ratios[2] * scale
    if np.isnan(delta):
        # A weaker penalty than the floor would be lost in the Gram matrix's rounding.
        delta = max(ratios[1] * scale**2, 1e-13 * n) if np.isnan(C) else knee / C
    return ratios[0] * scale if np.isnan(epsilon) else epsilon, delta, knee / delta if np.isnan(C) else C


@compiled
def _residual_scale(e: Samples, w: Samples) -> float:
    """The median size as a standard deviation, less as many residuals as the weights could make zero."""
    n = len(e)
    sizes = np.empty(min(n, 1024))
    for i in range(len(sizes)):
        sizes[i] = abs(e[i if n <= 1024 else int(i * 0.6180339887 % 1 * n)])
    rank = len(sizes) * min(0.5 + len(w) / (2 * n), 0.7)
    low, high = _SMALLEST_SCALE, 1e12
    for _ in range(14):
        middle, below = np.sqrt(low * high), 0
        for i in range(len(sizes)):
            below += sizes[i] < middle
        low, high = (middle, high) if below < rank else (low, middle)
    return 1.4826 * high


@compiled
def sweep(
    X: Samples, y: Samples, w: Samples, loss: Loss, margin: float, e: Samples, counted: Flags, gram: Samples
) -> tuple[Samples, Samples, Samples, Samples]:
    """Survey one block of a long design, filling in its residuals `e`.

    Samples within `margin` of changing zone are returned, with their targets, and left out of `gram`.
    So are Xβ and the sums: the loss, and the counts of samples in its quadratic and linear zones.
    """
    k, n = len(w), len(y)
    epsilon, delta, C = loss
    beta, quadratic, pull, sums = np.empty(n), np.empty(n, np.bool_), np.empty(k), np.empty(3)
    combine(X, w, e)
    for i in range(n):
        e[i] = y[i] - e[i]
    sums[0], sums[1], sums[2] = influence(e, loss, beta, quadratic)
    project(X, beta, pull)
    close = np.empty(n, np.bool_)
    for i in range(n):
        excess = abs(e[i]) - epsilon
        close[i] = (abs(excess - delta * C) < margin) | ((epsilon > 0) & (abs(excess) < margin))
    for i in range(n):
        quadratic[i] &= not close[i]
    regram(X, k, quadratic, counted, gram)
    near = _where(close)
    columns, targets = np.empty((k, len(near))), np.empty(len(near))
    _gather(X, near, columns)
    for i in range(len(near)):
        targets[i] = y[near[i]]
    return columns, targets, pull, sums


@vectorised
def batch_errors(X: Samples, y: Samples, weights: Samples, batches: int) -> Samples:
    """For each row of weights, the mean absolute residual of each of some consecutive batches."""
    n = len(y)
    batches = min(batches, n)
    errors, estimate = np.empty((len(weights), batches)), np.empty(n)
    for row in range(len(weights)):
        k = weights.shape[1]
        while k and not weights[row, k - 1]:
            k -= 1
        combine(X, weights[row, :k], estimate)
        for batch in range(batches):
            start, stop = batch * n // batches, (batch + 1) * n // batches
            wanted, got, total = y[start:stop], estimate[start:stop], 0.0
            for i in range(len(wanted)):
                total += abs(wanted[i] - got[i])
            errors[row, batch] = total * batches / n
    return errors


@vectorised
def influence(e: Samples, loss: Loss, beta: Samples, quadratic: Flags) -> tuple[float, int, int]:
    """Fill in the dual variables β = L′(e). Returns Σ L(e) and the quadratic and linear zones' counts."""
    epsilon, delta, C = loss
    knee, per_delta = delta * C, 1 / delta
    total, inside, beyond = 0.0, 0, 0
    for i in range(len(e)):
        excess = abs(e[i]) - epsilon
        clipped = min(max(excess, 0.0), knee)
        total += clipped * (excess - clipped / 2)
        beta[i] = np.copysign(clipped * per_delta, e[i])
        within = (excess >= 0) & (excess < knee)
        quadratic[i] = within
        inside += within
        beyond += excess >= knee
    return total * per_delta, inside, beyond


@vectorised
def line_search(
    e: Samples, change: Samples, slope: float, curvature: float, loss: Loss, descent: float
) -> float:
    """The t that minimises slope·t + curvature·t²/2 + Σ L(e − t·change), whose slope at 0 is −descent."""
    epsilon, delta, C = loss
    knee = delta * C
    low, high, t = 0.0, np.inf, 1.0
    for attempt in range(100):
        first, second = 0.0, 0.0
        for i in range(len(e)):
            residual = e[i] - t * change[i]
            excess = abs(residual) - epsilon
            first += np.copysign(min(max(excess, 0.0), knee), residual) * change[i]
            second += change[i] * change[i] if (excess >= 0) & (excess < knee) else 0.0
        first, second = slope + t * curvature - first / delta, curvature + second / delta
        low, high = (t, high) if first < 0 else (low, t)
        if abs(first) <= (1e-4 if attempt else 0.05) * descent or high - low < 1e-9 * t:
            break
        t -= first / second
        if not low < t < high:
            t = 4 * low if high == np.inf else np.sqrt(low * high) if low else high / 8
    return t


@compiled
def regram(X: Samples, k: int, wanted: Flags, counted: Flags, gram: Samples) -> int:
    """Make the lower triangle of `gram` that of the wanted samples. Returns how many came or went."""
    n, changed = len(wanted), 0
    panel, moving = np.zeros((k + -k % 4, _PANEL)), np.empty(n, np.bool_)
    for sign, after, before in ((1.0, wanted, counted), (-1.0, counted, wanted)):
        for i in range(n):
            moving[i] = after[i] > before[i]
        which = _where(moving)
        changed += len(which)
        # When most samples move, blanking the others is quicker than picking them out.
        blank = len(which) > n * (0.4 + k / 200)
        for first in range(0, n if blank else len(which), _PANEL):
            width = min(_PANEL, (n if blank else len(which)) - first)
            if blank:
                for j in range(k):
                    _keep(X[j, first : first + width], moving[first : first + width], panel[j])
            else:
                _gather(X[:k], which[first : first + width], panel)
            _rank_update(panel, k, width, sign, gram)
    for i in range(n):
        counted[i] = wanted[i]
    return changed


@compiled
def _where(flags: Flags) -> Indices:
    """`np.flatnonzero` without a branch for each flag, and quick through long stretches of False."""
    which, found, whole = np.empty(len(flags) + 1, np.int64), 0, len(flags) // 8 * 8
    words = flags[:whole].view(np.int64)
    for word in range(len(words)):
        if words[word] != 0:
            for i in range(8 * word, 8 * word + 8):
                which[np.uint64(found)] = i
                found += flags[np.uint64(i)]
    for i in range(whole, len(flags)):
        which[found] = i
        found += flags[i]
    return which[:found]


@compiled
def _keep(values: Samples, flags: Flags, out: Samples) -> None:
    for i in range(len(flags)):
        out[i] = values[i] * flags[i]


@compiled
def _gather(X: Samples, which: Indices, out: Samples) -> None:
    for j in range(min(len(X), len(out))):
        source, into = X[j], out[j]
        for i in range(len(which)):
            into[i] = source[np.uint64(which[i])]


@vectorised
def _rank_update(A: Samples, k: int, width: int, sign: float, gram: Samples) -> None:
    """gram += sign·AAᵀ in tiles of 4 × 4, whose sums stay in registers. BLAS would start its own threads."""
    for i in range(0, k, 4):
        for j in range(0, i + 1, 4):
            s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = s30 = s31 = s32 = s33 = (
                0.0
            )
            p0, p1, p2, p3, q0, q1, q2, q3 = (
                A[i],
                A[i + 1],
                A[i + 2],
                A[i + 3],
                A[j],
                A[j + 1],
                A[j + 2],
                A[j + 3],
            )
            for n in range(width):
                a, b, c, d = q0[n], q1[n], q2[n], q3[n]
                s00, s01, s02, s03 = s00 + p0[n] * a, s01 + p0[n] * b, s02 + p0[n] * c, s03 + p0[n] * d
                s10, s11, s12, s13 = s10 + p1[n] * a, s11 + p1[n] * b, s12 + p1[n] * c, s13 + p1[n] * d
                s20, s21, s22, s23 = s20 + p2[n] * a, s21 + p2[n] * b, s22 + p2[n] * c, s23 + p2[n] * d
                s30, s31, s32, s33 = s30 + p3[n] * a, s31 + p3[n] * b, s32 + p3[n] * c, s33 + p3[n] * d
            tile = (s00, s01, s02, s03, s10, s11, s12, s13, s20, s21, s22, s23, s30, s31, s32, s33)
            for row in range(min(4, k - i)):
                for column in range(min(4, k - j)):
                    gram[i + row, j + column] += sign * tile[4 * row + column]


@vectorised
def combine(X: Samples, w: Samples, out: Samples) -> None:
    """out = Xᵀw."""
    k = len(w)
    out[:] = 0.0
    for j in range(0, k - 3, 4):
        a, b, c, d, wa, wb, wc, wd = X[j], X[j + 1], X[j + 2], X[j + 3], w[j], w[j + 1], w[j + 2], w[j + 3]
        for i in range(len(out)):
            out[i] += wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
    for j in range(k - k % 4, k):
        _add(out, w[j], X[j])


@vectorised
def project(X: Samples, v: Samples, out: Samples) -> None:
    """out = Xv."""
    k = len(out)
    for j in range(0, k - 3, 4):
        a, b, c, d = X[j], X[j + 1], X[j + 2], X[j + 3]
        sa = sb = sc = sd = 0.0
        for i in range(len(v)):
            sa, sb, sc, sd = sa + a[i] * v[i], sb + b[i] * v[i], sc + c[i] * v[i], sd + d[i] * v[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = sa, sb, sc, sd
    for j in range(k - k % 4, k):
        out[j] = _dot(v, X[j])


@compiled
def _factorise(prior: Samples, gram: Samples, delta: float, factor: Samples) -> None:
    """The Hessian's Cholesky factor. A pivot lost in rounding is raised, which only shortens the step."""
    for i in range(len(factor)):
        row = factor[i]
        for j in range(i):
            row[j] = (prior[i, j] + gram[i, j] / delta - _dot(row[:j], factor[j])) / factor[j, j]
        diagonal = prior[i, i] + abs(gram[i, i]) / delta
        row[i] = np.sqrt(max(abs(diagonal * (1 + 1e-15) - _dot(row[:i], row)), 1e-14 * diagonal, 1e-6))


@compiled
def _substitute(factor: Samples, right: Samples, out: Samples) -> None:
    for i in range(len(out)):
        out[i] = (right[i] - _dot(out[:i], factor[i])) / factor[i, i]
    for i in range(len(out) - 1, -1, -1):
        out[i] /= factor[i, i]
        _add(out[:i], -out[i], factor[i])


@vectorised
def _dot(a: Samples, b: Samples) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@vectorised
def _add(into: Samples, factor: float, other: Samples) -> None:
    for i in range(len(into)):
        into[i] += factor * other[i]
