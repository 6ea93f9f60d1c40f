"""Against the cardiologists' annotations that come with public databases. `pytest -s` prints the figures."""

from functools import partial

import numpy as np
import pytest

import gammacore as gc
from gammacore.ecg.fiducials import delineate
from gammacore.ecg.representative import single_beat
from gammacore.events import BEAT_LABELS


def f1(found_s, reference_s):
    """A detection within 150 ms of a reference beat is a match, and each can match once."""
    nearest = np.abs(found_s[:, None] - reference_s).argmin(axis=0)
    matches = len(set(nearest[np.abs(found_s[nearest] - reference_s) <= 0.15]))
    return 2 * matches / (len(found_s) + len(reference_s))


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("mitdb/100", 0.999),
        ("mitdb/118", 0.999),
        ("mitdb/108", 0.99),
        ("mitdb/203", 0.98),
        ("nstdb/118e06", 0.9),
    ],
)
def test_beats(corpus, name, least):
    from wfdb.processing import xqrs_detect

    xqrs = partial(xqrs_detect, verbose=False)
    record = gc.open_record(corpus / f"wfdb/{name}.hea")
    (reference,) = record.annotations
    reference_s = reference.onset_s[reference.labelled(BEAT_LABELS)]
    scores = [
        [f1(detect(lead.read(), fs=360) / 360, reference_s) for detect in (gc.beats, xqrs)]
        for lead in record.channels
    ]
    print(name, "(ours, XQRS) in each lead:", np.round(scores, 4).tolist())
    assert scores[0][0] >= least
    assert all(ours > theirs - 0.005 for ours, theirs in scores)


def test_beats_in_any_unit_and_in_two_seconds(corpus):
    x = gc.open_record(corpus / "wfdb/mitdb/100.hea").channel("MLII").read()
    for scale in (1e-3, 1e3):
        np.testing.assert_array_equal(gc.beats(scale * x, fs=360), gc.beats(x, fs=360))
    np.testing.assert_allclose(gc.beats(x[:720], fs=360), [76, 370, 662], atol=2)


def complexes(track):
    """The onset, peak and end of each QRS, in seconds."""
    peaks = np.flatnonzero(track.labelled("N"))
    return track.onset_s[peaks[:, None] + [-1, 0, 1]]


def found_s(leads, time_s):
    beat = single_beat(leads, time_s)
    points = delineate(beat.waves, beat.mark, beat.fs)
    return beat.marks[0] / beat.fs + np.array([points.onset_ms, points.j_ms]) / 1000


def test_qrs_onset_and_end_against_ludb(corpus):
    errors = {"one lead": [], "12 leads, median": [], "12 leads, widest": []}
    for name in ("1", "101"):
        record = gc.open_record(corpus / f"wfdb/ludb/{name}.hea")
        reference = {track.name: complexes(track) for track in record.annotations}
        for lead, rows in reference.items():
            errors["one lead"] += [found_s([record.channel(lead)], row[1]) - row[::2] for row in rows]
        every = np.concatenate(list(reference.values()))
        for peak_s in reference["ii"][:, 1]:
            onsets, _, ends = every[np.abs(every[:, 1] - peak_s) < 0.12].T
            found = found_s(record.channels, peak_s)
            errors["12 leads, median"].append(found - [np.median(onsets), np.median(ends)])
            errors["12 leads, widest"].append(found - [onsets.min(), ends.max()])
    ms = {kind: 1000 * np.array(rows) for kind, rows in errors.items()}
    for kind, rows in ms.items():
        print(kind, len(rows), "mean", rows.mean(axis=0).round(1), "SD", rows.std(axis=0, ddof=1).round(1))
    assert (np.abs(ms["one lead"]).mean(axis=0) < 15).all()
    assert (np.abs(ms["12 leads, median"]).mean(axis=0) < 8).all()
