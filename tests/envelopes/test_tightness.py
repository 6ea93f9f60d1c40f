"""The tight band is at most 1.05 times as wide as the filters' true spread."""

from itertools import product

import numpy as np
import pytest

import gammacore as gc
from filter_reference import output
from gammacore.envelopes import design
from gammascope.samples import ecg


def grid(kernels, points):
    """Members on a grid of their own, which owes nothing to the design's nodes."""
    if isinstance(kernels, gc.Chain):
        return [gc.Chain(stages=stages) for stages in product(*(grid(one, points) for one in kernels.stages))]
    members = []
    for branch in kernels.branches():
        axes = [
            np.geomspace(*value, points) if isinstance(value, tuple) else [value] for value in branch.values()
        ]
        members += [kernels.replace(**dict(zip(branch, values, strict=True))) for values in product(*axes)]
    return members


def ratio(x, kernels, fs, points):
    pad = design(kernels, fs).reach + 100
    spread = np.ptp([output(one, x, fs, pad) for one in grid(kernels, points)], axis=0)
    return gc.envelope(x, kernels, fs).width.mean() / spread.mean()


CASES = [
    (gc.Butterworth(order=(1, 13), cutoff_hz=(35, 45)), 11),
    (gc.presets()["ECG low-pass 40–150 Hz"], 25),
    (gc.presets()["Baseline removal 0.05–0.67 Hz"], 15),
    (gc.Notch(), 15),
    (gc.Chain(), 7),
    (gc.Gaussian(), 15),
    (gc.WindowedFIR(length=(31, 35), cutoff_hz=(35, 45)), 15),
]


@pytest.mark.parametrize(("kernels", "points"), CASES, ids=[kernels.label()[:60] for kernels, _ in CASES])
def test_on_the_bundled_ecg(kernels, points):
    assert 1 <= ratio(ecg().channels[0].read(0, 3600), kernels, 360, points) <= 1.05


@pytest.mark.parametrize(("path", "name"), [("mitdb/100.hea", "MLII"), ("ptb/s0010_re.hea", "v2")])
@pytest.mark.parametrize(("kernels", "points"), CASES[:2])
def test_on_public_recordings(corpus, path, name, kernels, points):
    lead = gc.open_record(corpus / "wfdb" / path).channel(name)
    assert 1 <= ratio(lead.read(0, 5000), kernels, lead.fs, points) <= 1.05


def test_a_finite_set_is_exact():
    x = np.random.default_rng(0).normal(size=5000).cumsum()
    outputs = np.array([output(one, x, 360) for one in grid(gc.Butterworth(), 1)])
    band = gc.envelope(x, gc.Butterworth(), 360)
    np.testing.assert_allclose(band.lower, outputs.min(axis=0), atol=1e-8, rtol=0)
    np.testing.assert_allclose(band.upper, outputs.max(axis=0), atol=1e-8, rtol=0)
