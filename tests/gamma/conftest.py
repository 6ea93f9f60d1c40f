import numpy as np
import pytest
from scipy.signal import lfilter


def _taps(x, order, mu):
    columns = [np.asarray(x, float)]
    for _ in range(order - 1):
        columns.append(lfilter([0, mu], [1, mu - 1], columns[-1]))
    return np.column_stack(columns)


@pytest.fixture(scope="session")
def reference_taps():
    """The paper's equation 2, by SciPy."""
    return _taps


@pytest.fixture(scope="session")
def known_system():
    """Makes an input, the noisy output of a gamma filter of order 4 and μ = 0.4, and its clean output."""

    def make(n=3000, noise=0.02, outliers=0.0, seed=0):
        random = np.random.default_rng(seed)
        x = random.standard_normal(n)
        clean = _taps(x, 4, 0.4) @ [1, -0.5, 0.8, 0.6]
        y = clean + noise * random.standard_normal(n)
        spoilt = random.choice(n, int(outliers * n), replace=False)
        y[spoilt] += 10 * random.standard_normal(len(spoilt))
        return x, y, clean

    return make
