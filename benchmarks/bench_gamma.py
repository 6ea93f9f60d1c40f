"""Gamma models beside what a user would write with SciPy and scikit-learn. Taps are timed on both sides."""

import subprocess
import sys
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from threadpoolctl import ThreadpoolController

import gammacore as gc
from gammacore.gamma import mackey_glass
from gammacore.values import Samples
from harness import CORPUS, Case, Work

RECORD = CORPUS / "wfdb" / "mitdb" / "100.hea"
EPSILON, DELTA, C, MU = 0.01, 0.1, 1.0, 0.6
PAPER: dict[str, Any] = {"epsilon": EPSILON, "delta": DELTA, "C": C, "standardise": False, "intercept": False}
Pair = tuple[Work, Work | None]


@cache
def leads(n: int) -> tuple[Samples, Samples]:
    """MIT-BIH 100, repeated as needed: MLII, and V5 with 5% gross outliers."""
    record, random = gc.open_record(RECORD), np.random.default_rng(0)
    x, y = (np.resize(channel.read(0, n), n) for channel in record.channels)
    spoilt = random.random(n) < 0.05
    y[spoilt] += 2 * random.standard_normal(spoilt.sum())
    return x, y


def scipy_taps(x: Samples, order: int, mu: float) -> Samples:
    rows = np.empty((order, len(x)))
    rows[0] = x
    for i in range(1, order):
        rows[i] = scipy.signal.lfilter([0, mu], [1, mu - 1], rows[i - 1])
    return rows.T


@cache
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def lbfgs(X: Samples, y: Samples, optimum: float) -> None:
    """L-BFGS-B with the analytic gradient, told the optimum so that it stops as soon as it is within 1e-6."""

    def objective(w: Samples) -> tuple[float, Samples]:
        e = y - X @ w
        excess = np.abs(e) - EPSILON
        clipped = np.clip(excess, 0, DELTA * C)
        return w @ w / 2 + clipped @ (excess - clipped / 2) / DELTA, w - np.copysign(clipped, e) @ X / DELTA

    def close_enough(intermediate_result: scipy.optimize.OptimizeResult) -> None:
        if intermediate_result.fun <= optimum * (1 + 1e-6):
            raise StopIteration

    options = {"ftol": 0, "gtol": 0, "maxiter": 5000}
    start = np.zeros(X.shape[1])
    # NumPy and SciPy each bring a BLAS, and their threads would slow the peer by fighting for the cores.
    with thread_pools().limit(limits=1):
        scipy.optimize.minimize(
            objective, start, jac=True, method="L-BFGS-B", callback=close_enough, options=options
        )


def optimum(x: Samples, y: Samples, order: int, mu: float) -> float:
    certificate = gc.GammaSVM(order=order, mu=mu, burn_in=order, **PAPER).fit(x, y).certificate
    assert certificate and certificate.converged
    return certificate.objective


def one_fit(n: int, order: int, peer_scale: int, _: Path) -> Pair:
    x, y = leads(n)
    u, v = x[: n // peer_scale], y[: n // peer_scale]
    best, svm = optimum(u, v, order, MU), gc.GammaSVM(order=order, mu=MU, burn_in=order, **PAPER)
    return lambda: svm.fit(x, y), lambda: lbfgs(scipy_taps(u, order, MU)[order:], v[order:], best)


def against_gram(_: Path) -> Pair:
    x, y = leads(100_000)
    X, svm = np.ascontiguousarray(scipy_taps(x, 32, MU)), gc.GammaSVM(order=32, mu=MU, burn_in=32, **PAPER)
    return lambda: svm.fit(x, y), lambda: X.T @ X


def against_linear_svr(_: Path) -> Pair:
    """With C → ∞ the loss is LinearSVR's squared one."""
    from sklearn.svm import LinearSVR

    x, y = leads(100_000)
    svm = gc.GammaSVM(order=32, mu=MU, burn_in=32, **PAPER | {"C": 1e12})
    peer = LinearSVR(
        epsilon=EPSILON,
        C=1 / (2 * DELTA),
        loss="squared_epsilon_insensitive",
        fit_intercept=False,
        dual=False,
        tol=1e-6,
    )
    return lambda: svm.fit(x, y), lambda: peer.fit(scipy_taps(x, 32, MU)[32:], y[32:])


def search(n: int, _: Path) -> Pair:
    """The peer does a twentieth of the grid: each order once, with μ going round the list."""
    x, y = leads(n + n // 4)
    mus = np.linspace(0.05, 1, 20).tolist()
    svm = gc.GammaSVM(order=(1, 32), mu=mus, burn_in=32, despike=False, **PAPER)
    cells = [(order, mus[7 * order % 20]) for order in range(1, 33)]
    optima = [optimum(x[:n], y[:n], *cell) for cell in cells]

    def loop() -> None:
        for (order, mu), best in zip(cells, optima, strict=True):
            lbfgs(scipy_taps(x, order, mu)[order:n], y[order:n], best)

    return lambda: svm.train(x, y, training=(0, n), validation=(n, len(x))), loop


def rbf(n: int, _: Path) -> Pair:
    """Noisy Mackey-Glass. Both fit and test with the same taps, kernel and ε. Ours must test no worse."""
    from sklearn.svm import SVR

    x = mackey_glass(n + 2000) + 0.02 * np.random.default_rng(0).standard_normal(n + 2000)
    x = (x - x.mean()) / x.std()
    svm = gc.GammaSVM(
        kernel="rbf", order=8, mu=0.9, width=1, epsilon=0.05, delta=0.003, C=100, standardise=False
    )
    kernel = svm.fit(x[:n]).kernel
    assert kernel
    peer = SVR(gamma=0.5 / kernel.length**2, epsilon=0.05, C=10, cache_size=1000)

    def ours() -> float:
        return float(np.mean((svm.fit(x[:n]).predict(x[n - 100 :])[100:] - x[n:]) ** 2))

    def svr(to_beat: float) -> None:
        X = scipy_taps(x, 8, 0.9)
        assert to_beat <= np.mean((peer.fit(X[20 : n - 1], x[21:n]).predict(X[n - 1 : -1]) - x[n:]) ** 2)

    return ours, partial(svr, ours())


def several_inputs(n: int, _: Path) -> Pair:
    x, y = leads(n)
    inputs = np.column_stack([x, np.abs(x), np.roll(x, 180)])
    svm = gc.GammaSVM(order=12, mu=MU, burn_in=12, **PAPER)
    certificate = svm.fit(inputs, y).certificate
    assert certificate
    return lambda: svm.fit(inputs, y), lambda: lbfgs(
        np.hstack([scipy_taps(u, 12, MU) for u in inputs.T])[12:], y[12:], certificate.objective
    )


def least_squares(n: int, _: Path) -> Pair:
    x, y = leads(n)
    ours = gc.GammaLeastSquares(order=32, mu=MU)
    return lambda: ours.fit(x, y), lambda: np.linalg.lstsq(scipy_taps(x, 32, MU), y)


def prediction(n: int, _: Path) -> Pair:
    x, y = leads(n)
    model = gc.GammaSVM(order=32, mu=MU, **PAPER).fit(x[:10_000], y[:10_000])
    return lambda: model.predict(x), lambda: scipy_taps(x, 32, MU) @ model.weights


def iterated(starts: int, _: Path) -> Pair:
    """The peer steps all the starts together, as an experienced NumPy user would."""
    x = mackey_glass(2000 + starts)
    model, origins = gc.GammaSVM(order=73, mu=0.55, **PAPER).fit(x[:1000]), np.arange(1500, 1500 + starts)

    def step_together() -> None:
        state = scipy_taps(x, 73, 0.55)[origins - 1]
        for _ in range(100):
            estimate = state @ model.weights
            state[:, 1:] = 0.45 * state[:, 1:] + 0.55 * state[:, :-1]
            state[:, 0] = estimate

    return lambda: model.iterate(x, origins, 100), step_together


def one_click(n: int, _: Path) -> Pair:
    record = gc.Record("ECG", (gc.Channel.of(np.resize(leads(650_000)[0], n), 360, "MLII", "mV"),))
    return lambda: gc.Fitting().run(record), None


SCRIPT = """
import sys, numpy as np, wfdb
from scipy.optimize import minimize
from scipy.signal import lfilter
x, y = wfdb.rdsamp(sys.argv[1])[0][: int(sys.argv[2]) * 360].T
X = [x]
for _ in range(31):
    X.append(lfilter([0, 0.6], [1, -0.4], X[-1]))
X = np.array(X).T
def objective(w):
    e = y - X @ w
    clipped = np.clip(e, -0.1, 0.1)
    return w @ w / 2 + clipped @ (e - clipped / 2) / 0.1, w - clipped @ X / 0.1
np.save(sys.argv[3], minimize(objective, np.zeros(32), jac=True, method="L-BFGS-B").x)
"""


def command(seconds: int, folder: Path) -> Pair:
    """Ours also validates, tests and saves a project. The script only fits."""
    flags = (
        f"--input MLII --target V5 --order 32 --mu 0.6 --delay 0 --training 0:{seconds} --force --out".split()
    )
    ours = [Path(sys.executable).with_name("gammascope"), "fit", RECORD, *flags, folder / "run.gamma.h5"]
    peer = [sys.executable, "-c", SCRIPT, RECORD.with_suffix(""), str(seconds), folder / "weights.npy"]
    run = partial(subprocess.run, check=True, capture_output=True)
    return partial(run, ours), partial(run, peer)


def cases() -> Iterator[Case]:
    for n, order, peer_scale in (
        *((1000, order, 1) for order in (8, 32, 78)),
        (100_000, 8, 1),
        (100_000, 32, 1),
        (100_000, 78, 5),
        (1_000_000, 32, 10),
        (10_000_000, 8, 20),
        (10_000_000, 32, 100),
    ):
        prepare, target = partial(one_fit, n, order, peer_scale), 5 if n == 1000 else 20
        yield Case(
            "Gamma SVM fit", "library", f"N = {n:,}, P = {order}", prepare, "L-BFGS-B", target, peer_scale
        )
    yield Case("Gamma SVM fit", "library", "N = 100,000, P = 32", against_gram, "one X.T @ X", 1 / 6)
    yield Case("Gamma SVM fit, C → ∞", "library", "N = 100,000, P = 32", against_linear_svr, "LinearSVR", 20)
    for n in (1000, 10_000):
        prepare, target = partial(search, n), 50 if n == 10_000 else None
        yield Case(
            "Search of 32 orders × 20 μ", "library", f"N = {n:,}", prepare, "L-BFGS-B in a loop", target, 20
        )
    for n in (2000, 20_000):
        yield Case(
            "RBF gamma SVM", "library", f"N = {n:,}", partial(rbf, n), "SVR", 10 if n == 20_000 else None
        )
    for n in (1000, 10_000, 100_000):
        yield Case("Gamma SVM, 3 inputs", "library", f"N = {n:,}", partial(several_inputs, n), "L-BFGS-B", 2)
    for n in (1000, 100_000, 1_000_000):
        yield Case(
            "Least-squares gamma", "library", f"N = {n:,}", partial(least_squares, n), "lfilter, lstsq", 2
        )
        yield Case("Gamma prediction", "library", f"N = {n:,}", partial(prediction, n), "lfilter", 2)
    for starts in (10, 1000, 10_000):
        yield Case(
            "Iterated prediction", "library", f"{starts:,} starts", partial(iterated, starts), "NumPy", 2
        )
    for size, n in (("5 min", 108_000), ("30 min", 650_000), ("24 h", 31_104_000)):
        yield Case("Gamma model, all automatic", "library", size, partial(one_click, n))
    for seconds in (60, 600):
        yield Case(
            "Gamma SVM fit", "command line", f"{seconds} s", partial(command, seconds), "wfdb, L-BFGS-B", 2
        )
