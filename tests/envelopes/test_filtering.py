"""The analysis: its bands, its plots and its summary."""

import numpy as np
import pytest
from scipy import signal

import gammacore as gc
from gammacore.envelopes import delay_band, magnitude_band, step_band, tap_bounds
from gammacore.results import Curve, Envelope
from gammacore.settings import Nested

CAUSAL = gc.Butterworth(order=(1, 4), phase="causal")
FILTERS = [signal.butter(order, 45, fs=360) for order in range(1, 5)]


@pytest.fixture
def record():
    x = np.random.default_rng(0).normal(size=2000)
    x[100:200] = np.nan
    channels = [("I", x, 360), ("II", x[::-1], 500), ("Lost", x * np.nan, 360)]
    return gc.Record("r", tuple(gc.Channel.of(samples, fs, name, "mV") for name, samples, fs in channels))


def assert_spans(ribbon, rows, where=slice(None), atol=1e-6):
    np.testing.assert_allclose(ribbon.lower[where], np.min(rows, axis=0), atol=atol)
    np.testing.assert_allclose(ribbon.upper[where], np.max(rows, axis=0), atol=atol)


def test_responses_are_the_extremes_of_scipys():
    hz = np.linspace(1, 60, 30)
    gains = np.abs([signal.freqz(*one, hz, fs=360)[1] for one in FILTERS])
    assert_spans(magnitude_band(CAUSAL, 360, hz), gains)
    assert_spans(magnitude_band(CAUSAL.replace(phase="zero"), 360, hz), gains**2)
    assert_spans(magnitude_band(gc.Chain(stages=(CAUSAL, CAUSAL)), 360, hz), gains**2)
    assert_spans(
        delay_band(CAUSAL, 360, hz), [signal.group_delay(one, hz, fs=360)[1] / 360 for one in FILTERS]
    )
    step = step_band(CAUSAL, 360)
    assert_spans(step, [signal.lfilter(*one, step.x >= 0) for one in FILTERS])
    taps = tap_bounds(CAUSAL, 360)
    assert_spans(taps, [signal.lfilter(*one, taps.x == 0) for one in FILTERS])


def test_a_band_for_each_channel_and_method_with_plots_for_each_rate(record):
    outputs = gc.Filtering(method="interval", compare=True).run(record)
    bands = [output for output in outputs if isinstance(output, Envelope)]
    assert [band.name for band in bands[:4]] == ["I interval", "I tight", "I maxitive", "II interval"]
    assert len({output.name for output in outputs}) == len(outputs) == 9 + 8
    expected = gc.envelope(record.channel("II").read(), gc.Butterworth(), 500, "interval")
    np.testing.assert_array_equal(bands[3].band(record).read().upper, expected.upper)


@pytest.mark.parametrize("kind", Nested(gc.KernelSet).options)
def test_every_kind_of_set_has_its_plots(record, kind):
    curves = [one for one in gc.Filtering(channels="I", kernels=kind()).run(record) if isinstance(one, Curve)]
    assert [curve.name for curve in curves] == ["Kernels", "Magnitude", "Group delay", "Step response"]
    bounds, *kernels = curves[0].series
    assert all(
        (bounds.lower - 1e-4 <= line.y).all() and (line.y <= bounds.upper + 1e-4).all() for line in kernels
    )
    assert all(3 <= len(curve.series[0].x) <= 2500 for curve in curves)


@pytest.mark.parametrize("channels", [("i", "Lost"), ("I", "Lost", "II")], ids=["one rate", "two rates"])
def test_the_summary_gives_mean_and_largest_widths(record, channels):
    analysis = gc.Filtering(channels=channels)
    width = gc.envelope(record.channel("I").read(), analysis.kernels, 360).width
    found, lost, *_ = analysis.summary(record, analysis.run(record)).rows
    assert found[:3] == ("I", "tight", "mV")
    assert found[3:] == pytest.approx((np.nanmean(width), np.nanmax(width), np.nanargmax(width) / 360))
    assert lost[3:] == (None, None, None)


def test_a_slow_channel_is_refused_by_name(corpus):
    record = gc.open_record(corpus / "edf" / "short_psg.edf")
    slow = next(channel for channel in record.channels if channel.fs == 1)
    with pytest.raises(gc.InputError, match=rf"{slow.name} is sampled at 1 Hz.*below 0.5 Hz"):
        gc.Filtering(kernels=gc.Butterworth(cutoff_hz=30)).run(record)


def test_a_result_is_named_after_its_preset():
    assert (
        gc.Filtering(kernels=gc.presets()["Monitor against diagnostic"]).label()
        == "Monitor against diagnostic"
    )
    assert (
        gc.Filtering(kernels=gc.Gaussian(), method="interval").label()
        == "Gaussian low-pass, σ 2–6 ms (interval)"
    )


def test_slow_work_needs_consent():
    day = gc.Record("day", (gc.Channel("II", "mV", 360, 360 * 86_400, lambda a, b: np.zeros(b - a)),))
    analysis = gc.Filtering(kernels=gc.presets()["Baseline removal 0.05–0.67 Hz"], method="interval")
    with pytest.raises(gc.InputError, match="would take roughly") as refusal:
        analysis.run(day)
    assert refusal.value.setting == "allow_slow"
    assert analysis.replace(allow_slow=True).run(day)[0].method == "interval"
