"""The paper's filter and objective, against SciPy and a conic solver."""

import cvxpy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import freqz

import gammacore as gc
from gammacore.gamma import mackey_glass, newton, rows
from gammacore.gamma.problem import Problem
from gammacore.gamma.taps import Memory, reach, taps

LETTER = {"standardise": False, "intercept": False}


def loss(e, epsilon, delta, C):
    a = np.abs(e) - epsilon
    return np.select([a <= 0, a <= delta * C], [0, a**2 / (2 * delta)], C * a - delta * C**2 / 2).sum()


def conic_optimum(X, y, epsilon, delta, C, intercept=False):
    """The loss is the cheapest way to split the excess over ε between a squared part and a linear one."""
    w, b = cvxpy.Variable(X.shape[1]), cvxpy.Variable() if intercept else 0
    squared, linear = cvxpy.Variable(len(y)), cvxpy.Variable(len(y), nonneg=True)
    cost = cvxpy.sum_squares(w) / 2 + cvxpy.sum_squares(squared) / 2 + C * cvxpy.sum(linear)
    within = cvxpy.abs(y - X @ w - b) <= epsilon + np.sqrt(delta) * squared + linear
    return cvxpy.Problem(cvxpy.Minimize(cost), [within]).solve(cvxpy.CLARABEL)


@pytest.mark.parametrize("order", [1, 2, 4, 5, 6, 9, 31])
@pytest.mark.parametrize("mu", [0.05, 0.7, 1.0, 1.2])
def test_taps_follow_the_recursion(reference_taps, order, mu):
    x = np.random.default_rng(0).standard_normal(2500)
    expected = reference_taps(x, order, mu)
    assert_allclose(taps(x, order, mu), expected, atol=1e-13 * np.abs(expected).max())


@pytest.mark.parametrize("mu", [0.02, 0.5, 1.0, 1.3])
def test_taps_can_be_read_from_anywhere(reference_taps, mu):
    x = np.random.default_rng(1).standard_normal((2, 30_000))
    runs = np.array([[3, 9], [12, 1500], [20_000, 20_001], [29_000, 30_000]])
    got = Memory(x, np.zeros(2), np.ones(2), 7, mu).read(runs)
    for index in range(2):
        expected = reference_taps(x[index], 7, mu)[rows.mask(runs, 0, 30_000)]
        assert_allclose(got[1 + index :: 2].T, expected, atol=1e-12)


@pytest.mark.parametrize(("order", "mu"), [(2, 0.01), (32, 0.3), (78, 0.65), (8, 1.6)])
def test_nothing_is_remembered_beyond_the_reach(reference_taps, order, mu):
    n = reach(order, mu)
    assert np.abs(reference_taps(np.arange(3 * n) == 0, order, mu)[n:]).sum(axis=0).max() < 1e-16


def test_a_deep_high_pass_memory_is_refused_with_the_cause(known_system):
    with pytest.raises(gc.InputError, match=r"amplifies .* order 60 overflows"):
        gc.GammaSVM(order=60, mu=1.9).fit(*known_system()[:2])


@pytest.mark.parametrize(
    ("epsilon", "delta", "C"),
    [
        (0.05, 0.1, 2.0),
        (0.0, 0.1, 1e5),
        (0.0, 1e-6, 1.0),
        (0.1, 1e-6, 1.0),
        (3.0, 0.01, 0.1),
        (0.0, 10.0, 1e-4),
    ],
    ids=["three zones", "quadratic", "near L1", "near SVR", "few support vectors", "heavy penalty"],
)
@pytest.mark.parametrize("intercept", [False, True])
def test_the_objective_is_the_conic_optimum(known_system, reference_taps, epsilon, delta, C, intercept):
    x, y, _ = known_system(500, noise=0.1, outliers=0.1)
    svm = gc.GammaSVM(
        order=8, mu=0.4, epsilon=epsilon, delta=delta, C=C, standardise=False, intercept=intercept, burn_in=8
    )
    model = svm.fit(x, y)
    X, y = reference_taps(x, 8, 0.4)[8:], y[8:]
    ours = model.weights @ model.weights / 2 + loss(
        y - X @ model.weights - model.intercept, epsilon, delta, C
    )
    assert ours == pytest.approx(conic_optimum(X, y, epsilon, delta, C, intercept), rel=1e-6)
    assert model.certificate.objective == pytest.approx(ours, rel=1e-9)
    assert model.certificate.converged


def test_the_papers_mackey_glass_model_is_the_conic_optimum(reference_taps):
    x = mackey_glass(1000)
    model = gc.GammaSVM(order=73, mu=0.55, epsilon=0, delta=0.01, C=14520, burn_in=73, **LETTER).fit(x)
    X, y = reference_taps(x, 73, 0.55)[72:-1], x[73:]
    ours = model.weights @ model.weights / 2 + loss(y - X @ model.weights, 0, 0.01, 14520)
    assert ours == pytest.approx(conic_optimum(X, y, 0, 0.01, 14520), rel=1e-6)


def test_the_objective_on_a_real_ecg_is_the_conic_optimum(corpus, reference_taps):
    x, y = (lead.read(0, 2000) for lead in gc.open_record(corpus / "wfdb" / "mitdb" / "100.hea").channels)
    model = gc.GammaSVM(order=16, mu=0.4, epsilon=0.01, delta=0.01, C=5, burn_in=16, **LETTER).fit(x, y)
    X, y = reference_taps(x, 16, 0.4)[16:], y[16:]
    ours = model.weights @ model.weights / 2 + loss(y - X @ model.weights, 0.01, 0.01, 5)
    assert ours == pytest.approx(conic_optimum(X, y, 0.01, 0.01, 5), rel=1e-6)


def test_the_zones_are_counted(known_system):
    x, y, _ = known_system(500, noise=0.1, outliers=0.1)
    model = gc.GammaSVM(order=8, mu=0.4, epsilon=0.05, delta=0.1, C=2, burn_in=8, **LETTER).fit(x, y)
    size, solved = np.abs(y - model.predict(x))[8:], model.certificate
    assert (solved.support_vectors, solved.outliers) == ((size > 0.05).sum(), (size > 0.25).sum())
    assert 0 < solved.outliers < solved.support_vectors < solved.samples == 492


@pytest.mark.parametrize(
    ("epsilon", "delta", "C"), [(0.05, 0.1, 2.0), (0.0, 1e-6, 1.0), (0.02, 1e-5, 1.0), (0.0, 0.1, 1e9)]
)
def test_a_long_recording_is_solved_exactly_without_holding_its_taps(
    known_system, reference_taps, epsilon, delta, C
):
    """The primal and dual objectives, computed here, meet."""
    x, y, _ = known_system(60_000, noise=0.1, outliers=0.1)
    x[30_000:30_100] *= 40  # An excerpt is likely to miss this, and so to mislead.
    y[45_000:45_050] = np.nan
    model = gc.GammaSVM(order=12, mu=0.4, epsilon=epsilon, delta=delta, C=C, burn_in=12, **LETTER).fit(x, y)
    used = np.isfinite(y) & (np.arange(len(y)) >= 12)
    X, y, w = reference_taps(x, 12, 0.4)[used], y[used], model.weights
    e = y - X @ w
    beta = np.sign(e) * np.clip((np.abs(e) - epsilon) / delta, 0, C)
    dual = -np.sum((X.T @ beta) ** 2) / 2 - delta * beta @ beta / 2 + beta @ y - epsilon * np.abs(beta).sum()
    assert dual == pytest.approx(w @ w / 2 + loss(e, epsilon, delta, C), rel=1e-6)
    assert model.certificate.converged


def test_an_unfinished_fit_is_not_called_converged(known_system, monkeypatch):
    monkeypatch.setattr(newton, "minimise", lambda *arguments: 0)
    model = gc.GammaSVM(order=8, mu=0.4, epsilon=0, delta=0.1, C=1).fit(*known_system(500)[:2])
    assert not model.certificate.converged


def test_every_order_on_a_search_path_is_optimal(known_system):
    x, y, _ = known_system(800, noise=0.1, outliers=0.1)
    given = {"mu": 0.3, "epsilon": 0.05, "delta": 0.1, "C": 2, "burn_in": 12, "despike": False, **LETTER}
    search = gc.GammaSVM(order=(1, 12), **given).train(x, y, training=(0, 600), validation=(600, 800)).search
    assert [trial.order for trial in search.grid] == list(range(1, 13))
    for trial in search.grid:
        alone = gc.GammaSVM(order=trial.order, **given).fit(x[:600], y[:600])
        assert_allclose(trial.weights[1:], alone.weights, atol=1e-3)
        assert trial.score == pytest.approx(np.abs(y - alone.predict(x))[600:].mean(), rel=1e-4)


@pytest.mark.parametrize("kernel", ["rbf", "polynomial"])
def test_a_small_kernel_model_is_the_optimum_of_the_papers_dual(reference_taps, kernel):
    x = mackey_glass(160) - 0.9
    svm = gc.GammaSVM(
        kernel=kernel, order=4, mu=0.8, width=1, epsilon=0.01, delta=0.01, C=3, burn_in=4, **LETTER
    )
    model = svm.fit(x)
    X, y = reference_taps(x, 4, 0.8)[3:-1] / model.kernel.length, x[4:]
    K = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2) if kernel == "rbf" else (1 + X @ X.T) ** 3
    beta = cvxpy.Variable(len(y))
    gain = beta @ y - 0.01 * cvxpy.norm1(beta) - cvxpy.quad_form(beta, K + 0.01 * np.eye(len(y)), True) / 2
    dual = cvxpy.Problem(cvxpy.Maximize(gain), [cvxpy.abs(beta) <= 3]).solve(cvxpy.CLARABEL)
    assert model.certificate.objective == pytest.approx(dual, rel=1e-6)
    assert_allclose(model.predict(x)[4:], K @ beta.value, atol=1e-4)


def test_a_long_kernel_model_is_built_on_few_landmarks():
    x = mackey_glass(50_000)
    model = gc.GammaSVM(kernel="rbf", order=6, mu=1, width=1, epsilon=0, delta=1e-3, C=100, rank=150).fit(x)
    assert model.kernel.landmarks.shape == (150, 6)
    assert np.mean((model.predict(x) - x)[100:] ** 2) < 1e-3 * x.var()


@pytest.mark.parametrize("intercept", [False, True])
def test_least_squares_survives_the_papers_ill_conditioned_taps(reference_taps, intercept):
    x = mackey_glass(1000)
    model = gc.GammaLeastSquares(order=78, mu=0.65, burn_in=78, standardise=False, intercept=intercept).fit(x)
    X, y = reference_taps(x, 78, 0.65)[77:-1], x[78:]
    X = np.column_stack([X, np.ones(len(X))]) if intercept else X
    best = np.mean((y - X @ np.linalg.lstsq(X, y)[0]) ** 2)
    assert np.mean((y - model.predict(x)[78:]) ** 2) == pytest.approx(best, rel=0.02)


def test_least_squares_in_blocks_is_least_squares(known_system, reference_taps):
    x, y, _ = known_system(30_000, noise=0.5)
    for estimator, mu in ((gc.GammaLeastSquares(mu=0.3), 0.3), (gc.FIRLeastSquares(), 1.0)):
        model = estimator.replace(order=6, burn_in=6, **LETTER).fit(x, y)
        assert_allclose(model.weights, np.linalg.lstsq(reference_taps(x, 6, mu)[6:], y[6:])[0], rtol=1e-9)


def test_nlms_is_the_textbook_update(known_system, reference_taps):
    x, y, _ = known_system(300)
    model = gc.GammaNLMS(order=4, mu=0.4, step=0.5, adapt_mu=False, burn_in=0, **LETTER).fit(x, y)
    X, w = reference_taps(x, 4, 0.4), np.zeros(4)
    for u, wanted in zip(X, y, strict=True):
        w += 0.5 * (wanted - w @ u) * u / (u @ u + 1e-3 * np.mean(X**2) * 4)
    assert_allclose(model.weights, w, rtol=1e-9)


@pytest.mark.parametrize("kind", [gc.GammaLMS, gc.GammaNLMS])
def test_lms_adapts_mu_to_the_systems(known_system, kind):
    model = kind(order=4, mu=0.55, step=0.1, passes=5).fit(*known_system(20_000)[:2])
    assert model.mu == pytest.approx(0.4, abs=0.02)
    assert_allclose(model.weights, [1, -0.5, 0.8, 0.6], atol=0.06)


def test_responses_agree_with_scipy(known_system):
    x, y, _ = known_system()
    model = gc.GammaSVM(order=4, mu=0.4).fit(x, y, delay=2)
    impulse = np.r_[0, 0, model.impulse_response()[0]]
    assert_allclose(
        model.predict(x)[300:], model.intercept + np.convolve(x, impulse)[300 : len(x)], atol=1e-12
    )
    cycles = np.linspace(0, 0.5, 20)
    assert_allclose(model.frequency_response(cycles)[0], freqz(impulse, worN=cycles, fs=1)[1], atol=1e-12)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("delay", [1, 3])
def test_a_forecast_is_prediction_fed_back(kernel, delay):
    x = mackey_glass(400)
    svm = gc.GammaSVM(kernel=kernel, order=6, mu=0.8, width=1, epsilon=0, delta=0.01, C=10)
    model, series = svm.fit(x, delay=delay), x[:300]
    for _ in range(12):
        series = np.append(series, model.predict(np.append(series, 0))[-1])
    assert_allclose(model.forecast(x[:300], 12), series[300:], atol=1e-7)
    many = model.iterate(x, [350, 300, 120], 12)
    assert_allclose(many, [model.forecast(x[:start], 12) for start in (350, 300, 120)], atol=1e-7)


@pytest.mark.parametrize(("delay", "gain"), [(1, 1.0), (1, 1.6), (3, 1.0), (3, 1.6)])
def test_the_largest_pole_is_the_rate_at_which_forecasts_grow(delay, gain):
    x = mackey_glass(400)
    model = gc.GammaSVM(order=5, mu=0.7, epsilon=0, delta=1, C=1, **LETTER).fit(x, delay=delay)
    model = model.replace(weights=gain * model.weights)
    forecast = np.abs(model.forecast(x, 1200))
    assert model.closed_loop_radius() == pytest.approx(
        (forecast[-100:].max() / forecast[100:200].max()) ** 1e-3, rel=2e-3
    )


def test_mackey_glass_obeys_its_equation():
    x = mackey_glass(600, interval=1)
    slope = (8 * (x[20:-1] - x[18:-3]) - x[21:] + x[17:-4]) / 12
    assert_allclose(slope, -0.1 * x[19:-2] + 0.2 * x[2:-19] / (1 + x[2:-19] ** 10), atol=2e-4)
    assert_allclose(mackey_glass(100), x[::6])


def test_sets_of_samples_agree_with_masks():
    random = np.random.default_rng(0)
    for _ in range(50):
        a, b = (np.repeat(random.random(60) < 0.6, random.integers(1, 9))[:60] for _ in range(2))
        first, second = (rows.present(np.where(mask, 0, np.nan)[None]) for mask in (a, b))
        assert (rows.mask(rows.common(first, second), 0, 60) == a & b).all()
        if a.sum() > 5:
            middle = rows.part(first, rows.between(2, 5))
            assert np.flatnonzero(rows.mask(middle, 0, 60)).tolist() == np.flatnonzero(a)[2:5].tolist()


def test_samples_after_a_gap_wait_for_the_memory_to_fill():
    x = np.arange(100.0)
    x[40:43] = np.nan
    problem = Problem.of(x, None, 1, None, None, True).settled_for(5, [1.0])
    assert problem.training.tolist() == [[6, 40], [49, 100]]
