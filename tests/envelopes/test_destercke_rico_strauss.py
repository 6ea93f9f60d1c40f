"""The paper's two methods, against a linear programme and against their definitions."""

import numpy as np
import pytest
from scipy import signal
from scipy.optimize import linprog

import gammacore as gc
from filter_reference import output
from gammacore.envelopes import design

PAPER = gc.Butterworth(order=(1, 13), cutoff_hz=45)
HALF = 300


def taps_of(kernels):
    impulse = signal.unit_impulse(8 * HALF + 1, "mid")
    members = [kernels.replace(**branch) for branch in kernels.branches()]
    return np.array([output(one, impulse, 360)[3 * HALF : 5 * HALF + 1] for one in members])


def programme(window, lower, upper, gains):
    ones = np.ones(len(window))
    limits = {"A_ub": [ones, -ones], "b_ub": [gains[1], -gains[0]], "bounds": np.column_stack([lower, upper])}
    options = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    return [sign * linprog(sign * window, **limits, options=options).fun for sign in (1, -1)]


@pytest.mark.parametrize(
    "kernels",
    [PAPER, PAPER.replace(band="highpass"), PAPER.replace(phase="causal"), gc.ChebyshevI(order=(1, 4))],
    ids=lambda kernels: kernels.label(),
)
def test_interval_is_the_linear_programme(kernels):
    x = (
        np.round(np.random.default_rng(0).normal(size=2000).cumsum()) / 20
    )  # With ties, as in a real recording.
    x -= x[1000]
    taps = taps_of(kernels)
    gains = taps.sum(axis=1).min(), taps.sum(axis=1).max()
    band = gc.envelope(x, kernels, 360, "interval")
    for n in [*range(400, 1600, 171), 1000]:
        expected = programme(x[n - HALF : n + HALF + 1][::-1], taps.min(axis=0), taps.max(axis=0), gains)
        assert (band.lower[n], band.upper[n]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("gain", [None, 1, (0.5, 1.5)])
@pytest.mark.parametrize("method", ["tight", "interval"])
def test_own_tap_bounds_are_the_linear_programme(gain, method):
    rng = np.random.default_rng(1)
    lower, x = rng.uniform(-0.3, 0.1, 9), rng.normal(size=60)
    bounds = gc.TapBounds(lower=lower, upper=lower + rng.uniform(0.2, 0.6, 9), centre=2, gain=gain)
    band, wider = (gc.envelope(x, bounds, 1, name) for name in (method, "maxitive"))
    for n in range(6, 58, 3):
        gains = (-99, 99) if gain is None else (np.min(gain), np.max(gain))
        expected = programme(x[n - 6 : n + 3][::-1], bounds.lower, bounds.upper, gains)
        assert (band.lower[n], band.upper[n]) == pytest.approx(expected, abs=1e-8)
    assert (wider.lower <= band.lower + 1e-10).all() and (band.upper <= wider.upper + 1e-10).all()


def test_maxitive_is_the_choquet_integral_of_its_distributions():
    x = np.random.default_rng(2).normal(size=1000)
    made, band = design(PAPER, 360, "maxitive"), gc.envelope(x, PAPER, 360, "maxitive")

    def choquet(possibility, f):
        order = np.argsort(-f)
        return np.diff(np.maximum.accumulate(possibility[order]), prepend=0) @ f[order]

    for n in (400, 500, 600):
        f = x[n + made.box.centre :: -1][: len(made.positive)]
        assert band.upper[n] == pytest.approx(
            choquet(made.positive, f) + choquet(made.negative, -f), abs=1e-6
        )
        assert -band.lower[n] == pytest.approx(
            choquet(made.positive, -f) + choquet(made.negative, f), abs=1e-6
        )


def test_maxitive_distributions_of_two_small_kernels():
    made = design(gc.Kernels(taps=[[0.2, 0.5, 0.3], [-0.1, 0.7, 0.4]], centre=1), 1, "maxitive")
    assert made.positive == pytest.approx([0.2, 1.1, 0.5])
    assert made.negative == pytest.approx([0.1, 0.1, 0])


def test_maxitive_holds_the_raw_signal_and_is_the_widest():
    x = np.sign(signal.chirp(np.arange(2000) / 360, 1, 5, 60))
    tight, interval, maxitive = (
        gc.envelope(x, PAPER, 360, name) for name in ("tight", "interval", "maxitive")
    )
    assert (maxitive.lower <= x).all() and (x <= maxitive.upper).all()
    assert tight.width.mean() < interval.width.mean() < maxitive.width.mean()
