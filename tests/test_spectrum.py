import numpy as np
import pytest
import scipy.signal

import gammacore as gc
from gammacore.analyses.spectrum import welch


@pytest.mark.parametrize("n", [100, 3600, 700_000])
def test_the_density_is_scipys(n):
    x = np.random.default_rng(n).normal(3, 1, n)
    hz, density = welch(gc.Channel.of(x, 360), None)
    expected_hz, expected = scipy.signal.welch(x, 360, nperseg=2 * (len(hz) - 1))
    np.testing.assert_allclose(hz, expected_hz)
    np.testing.assert_allclose(density, expected, rtol=1e-8)


def test_gaps_are_left_out():
    x = np.sin(2 * np.pi * 50 * np.arange(10_000) / 1000)
    x[::700] = np.nan
    _, peak, _ = gc.Spectrum().run(gc.Record("r", (gc.Channel.of(x, 1000),)))
    assert peak.rows[0][1] == pytest.approx(50, abs=peak.rows[0][3])


def test_a_stretch_without_signal_is_refused():
    with pytest.raises(gc.InputError, match="too few unbroken samples"):
        welch(gc.Channel.of(np.full(5000, np.nan), 100), None)
