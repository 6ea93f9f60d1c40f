"""The experiment of Destercke, Rico and Strauss (2020)."""

import numpy as np
import pytest

from gammacore.errors import InputError
from gammacore.papers import ImpreciseEcgExperiment, imprecise_ecg
from gammacore.signals import Band, Channel, Record
from gammascope.samples import ecg


def rows(findings, name):
    return next(finding for finding in findings if finding.name == name).rows


def noise(n=2000):
    return Record("noise", (Channel.of(np.random.default_rng(0).normal(size=n), 500, "x", "mV"),))


@pytest.mark.parametrize("record", [ecg, noise])
def test_the_bands_widen_in_turn_and_nothing_escapes(record):
    names, _, _, ratios, escapes, raw_outside = zip(
        *rows(ImpreciseEcgExperiment().run(record()), "Widths"), strict=True
    )
    assert names == ("Tight", "Interval", "Maxitive")
    assert ratios[0] == pytest.approx(1, abs=1e-4)
    assert ratios[0] < ratios[1] < ratios[2]
    assert escapes == (0, 0, 0)
    assert raw_outside[1] > raw_outside[2] == 0


def test_escapes_from_a_false_band_are_counted(monkeypatch):
    monkeypatch.setattr(imprecise_ecg, "envelope", lambda x, *_: Band(x + 100, x + 101, x > np.inf))
    assert rows(ImpreciseEcgExperiment(order=[2, 4]).run(noise()), "Widths")[0][4] == 2 * 2000


def test_the_kernels_have_the_ranges_that_the_paper_plots():
    *_, interval, maxitive = rows(ImpreciseEcgExperiment().run(noise()), "Kernel ranges")
    assert interval[2:] == pytest.approx((-0.01, 0.07), abs=0.005)
    assert maxitive[2:] == pytest.approx((-0.5, 1.5), abs=0.1)


@pytest.mark.parametrize(
    ("settings", "record", "cause"),
    [
        ({}, None, "needs an ECG"),
        ({"cutoff_hz": 300}, noise(), "below 250 Hz"),
        ({"centre_s": 9}, noise(), "lasts only 4 s"),
        ({}, Record("gap", (Channel.of([0, np.nan] * 500, 500),)), "missing samples"),
    ],
)
def test_refusals_name_the_cause(settings, record, cause):
    with pytest.raises(InputError, match=cause):
        ImpreciseEcgExperiment(**settings).run(record)
