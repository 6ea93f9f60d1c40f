import json

import numpy as np
import pytest

import gammacore as gc
from gammacore.analyses import ANALYSES
from gammacore.domains import Number, TimeRange
from gammacore.settings import Description, Settings
from gammacore.values import Value, decode, encode, from_python, to_python

SETTINGS = [
    kind
    for kind in Value.types.values()
    if issubclass(kind, Settings) and kind.title and kind.__module__.startswith("gammacore")
]
ORDER = Description("Order", Number(1, 20, integer=True, spread=True), "")
CUTOFF = Description("Cut-off", Number(0, spread=True, exclusive=True), "")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("4", 4),
        ("1:13", (1, 13)),
        ("1-13", (1, 13)),
        ("1 – 13", (1, 13)),
        ("1 to 13", (1, 13)),
        ("2,4", [2, 4]),
        ("3:3", 3),
    ],
)
def test_values_ranges_and_lists_can_be_typed(text, value):
    assert ORDER.parse(text) == value
    assert ORDER.parse(ORDER.format(value)) == value


def test_small_numbers_survive_typing():
    assert CUTOFF.parse("1e-3") == 0.001
    assert CUTOFF.parse("1e-3:145.2") == (0.001, 145.2)


@pytest.mark.parametrize(
    ("description", "text", "cause"),
    [
        (ORDER, "0", "Order: 0 is below 1"),
        (ORDER, "1.5", "not a whole number"),
        (ORDER, "13:1", "the lower first"),
        (ORDER, "many", "'many' is not a number"),
        (ORDER, "", "a value is needed"),
        (CUTOFF, "nan", "not a finite number"),
        (CUTOFF, "0,5", "write 0.5 for one number"),
        (CUTOFF, "0,05:0,67", "decimals with a point"),
        (Description("Range", TimeRange(), ""), "9:3", "not after the start"),
    ],
)
def test_bad_text_is_refused_with_its_cause(description, text, cause):
    with pytest.raises(gc.InputError, match=cause):
        description.parse(text)


@pytest.mark.parametrize("kind", SETTINGS, ids=lambda kind: kind.__name__)
def test_settings_are_public_and_explained(kind):
    assert getattr(gc, kind.__name__) is kind
    assert all(description.help and description.label for description in kind.described().values())


def test_every_analysis_is_registered():
    from gammacore.analyses.base import Analysis

    assert {kind for kind in SETTINGS if issubclass(kind, Analysis)} == set(ANALYSES.values())


def test_a_range_and_a_list_stay_different_when_saved_or_written():
    values = [gc.GammaSVM(order=(2, 8)), gc.GammaSVM(order=[2, 8])]
    assert values[0] != values[1]
    for value in values:
        assert decode(json.loads(json.dumps(encode(value)))) == value
        assert from_python(to_python(value)) == value


@pytest.mark.parametrize(
    "text", ["print('x')", "GammaSVM(order=open('f'))", "os.getcwd()", "GammaSVM(", "GammaSVM(x=1)"]
)
def test_written_settings_are_never_executed(text):
    with pytest.raises(gc.InputError):
        from_python(text)


def test_events_find_what_overlaps_as_a_plain_search_does():
    rng = np.random.default_rng(0)
    onsets, durations = rng.uniform(0, 100, 300), rng.exponential(2, 300) * rng.integers(0, 2, 300)
    events = gc.Events.of("a", onsets, "x", durations)
    for start in rng.uniform(-5, 105, 50):
        wanted = (events.onset_s <= start + 3) & (events.onset_s + events.duration_s >= start)
        assert events.overlapping(start, start + 3).tolist() == np.flatnonzero(wanted).tolist()


def test_masked_samples_are_missing_ones():
    x = np.sin(np.arange(3000) / 5) ** 31
    spoilt = np.ma.array(np.where(hidden := np.arange(3000) // 300 == 4, 99, x), mask=hidden)
    x[hidden] = np.nan
    np.testing.assert_array_equal(gc.beats(spoilt, fs=60), gc.beats(x, fs=60))
    svm = gc.GammaSVM(order=3, mu=0.8)
    assert svm.fit(spoilt) == svm.fit(x)
