"""Envelopes against what a user would write with SciPy and NumPy. Our times include designing the kernels."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

import gammacore as gc
from gammacore.envelopes import design
from gammacore.envelopes.planning import forget_designs
from harness import CORPUS, Case, Work

RECORDS = {360: ("wfdb/mitdb/100.hea", "MLII"), 1000: ("wfdb/ptb/s0010_re.hea", "v2")}
SECONDS = {"10 s": 10, "30 min": 1800, "5 h": 18_000, "24 h": 86_400}
PAPER = gc.Butterworth(order=(1, 13), cutoff_hz=45)
RANGE = gc.Butterworth(order=(1, 13), cutoff_hz=(35, 45))

Peer = Callable[[np.ndarray, float], object]


def ecg(fs: int, seconds: float) -> np.ndarray:
    """A real lead, repeated to length."""
    path, lead = RECORDS[fs]
    return np.resize(gc.open_record(CORPUS / path).channel(lead).read(), round(seconds * fs))


def extremes(outputs: Iterator[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    lower = next(outputs)
    upper = lower.copy()
    for output in outputs:
        np.minimum(lower, output, out=lower)
        np.maximum(upper, output, out=upper)
    return lower, upper


def recursive(
    ftype="butter", orders=range(1, 14), edges=(45,), btype="lowpass", causal=False, **shape
) -> Peer:
    def peer(x, fs):
        apply = scipy.signal.sosfilt if causal else scipy.signal.sosfiltfilt
        make = partial(scipy.signal.iirfilter, btype=btype, ftype=ftype, output="sos", fs=fs, **shape)
        return extremes(apply(make(order, edge), x) for order in orders for edge in edges)

    return peer


def each(apply: Callable[..., np.ndarray], values) -> Peer:
    return lambda x, fs: extremes(apply(x, fs, value) for value in values)


def notch(x, fs, quality):
    return scipy.signal.filtfilt(*scipy.signal.iirnotch(50, quality, fs), x)


def chain(x, fs, edges):
    sos = [
        scipy.signal.butter(2, edges[0], "highpass", output="sos", fs=fs),
        scipy.signal.tf2sos(*scipy.signal.iirnotch(50, 30, fs)),
        scipy.signal.butter(4, edges[1], output="sos", fs=fs),
    ]
    return scipy.signal.sosfiltfilt(np.concatenate(sos), x)


def sorted_windows(x, fs):
    """The two Choquet integrals, on the same per-tap bounds as ours, with each window sorted once."""
    box = design(PAPER, fs, "interval")
    floor, room = box.lower[::-1], (box.upper - box.lower)[::-1]
    windows = sliding_window_view(box.window(np.pad(x, box.reach, "reflect")), len(room))
    bounds = []
    for start in range(0, len(x), 256):
        part = windows[start : start + 256]
        order = np.argsort(part, axis=1)
        values, weights = np.take_along_axis(part, order, axis=1), room[order]
        below = weights.cumsum(axis=1)
        for used in (below - weights, room.sum() - below):
            spent = np.clip(1 - floor.sum() - used, 0, weights)
            bounds.append(part @ floor + np.einsum("ij,ij->i", spent, values))
    return bounds


def running_maxima(x, fs):
    possibility = design(PAPER, fs, "maxitive")
    mirrored = possibility.box.window(np.pad(x, possibility.reach, "reflect"))
    windows = sliding_window_view(mirrored, len(possibility.positive))
    bounds = []
    for levels in (possibility.positive[::-1], possibility.negative[::-1]):
        order = np.argsort(-levels)
        falls = -np.diff(levels[order], append=0)
        for start in range(0, len(x), 256):
            part = windows[start : start + 256, order]
            bounds += [extreme.accumulate(part, axis=1) @ falls for extreme in (np.minimum, np.maximum)]
    return bounds


GRID = np.linspace(35, 45, 21)
FAMILIES: dict[str, tuple[gc.KernelSet, Peer, float]] = {
    "causal Butterworth": (gc.Butterworth(phase="causal"), recursive(causal=True), 1),
    "Bessel": (gc.Bessel(), recursive("bessel_mag"), 1),
    "Chebyshev I": (gc.ChebyshevI(), recursive("cheby1", rp=0.5), 1),
    "Chebyshev II": (gc.ChebyshevII(), recursive("cheby2", rs=40), 1),
    "elliptic": (gc.Elliptic(), recursive("ellip", range(2, 7), rp=0.5, rs=40), 1),
    "band-pass 0.5–40 Hz": (
        gc.Butterworth(order=(1, 6), cutoff_hz=0.5, upper_hz=40, band="bandpass"),
        recursive(orders=range(1, 7), edges=[(0.5, 40)], btype="bandpass"),
        1,
    ),
    "high-pass 0.05–0.67 Hz": (
        gc.Butterworth(order=(1, 2), cutoff_hz=(0.05, 0.67), band="highpass"),
        recursive(orders=(1, 2), edges=np.geomspace(0.05, 0.67, 21), btype="highpass"),
        4,
    ),
    "notch, Q 10–50": (gc.Notch(), each(notch, np.geomspace(10, 50, 21)), 1),
    "chain of three": (
        gc.Chain(),
        each(chain, [(a, b) for a in np.geomspace(0.3, 0.67, 9) for b in GRID[::2]]),
        10,
    ),
    "windowed FIR": (
        gc.WindowedFIR(),
        each(
            lambda x, fs, n: scipy.ndimage.convolve1d(x, scipy.signal.firwin(n, 45, fs=fs)), range(21, 62, 2)
        ),
        2,
    ),
    "Gaussian": (
        gc.Gaussian(),
        each(lambda x, fs, ms: scipy.ndimage.gaussian_filter1d(x, ms * fs / 1000), np.geomspace(2, 6, 21)),
        1,
    ),
    "moving average": (
        gc.MovingAverage(),
        each(lambda x, fs, n: scipy.ndimage.uniform_filter1d(x, n), range(3, 12, 2)),
        1,
    ),
    "Savitzky-Golay": (
        gc.SavitzkyGolay(),
        each(
            lambda x, fs, shape: scipy.signal.savgol_filter(x, *shape),
            [(length, degree) for length in range(7, 22, 2) for degree in (2, 3, 4)],
        ),
        1,
    ),
}


def library(feature, kernels, method, peer: Peer, name, fs, size, target, scale=1.0) -> Case:
    def prepare(_: Path) -> tuple[Work, Work]:
        x = ecg(fs, SECONDS[size])

        def ours():
            forget_designs()
            return gc.envelope(x, kernels, fs, method)

        return ours, lambda: peer(x[: round(len(x) / scale)], fs)

    return Case(f"Envelope, {feature}", "library", f"{size}, {fs} Hz", prepare, name, target, scale)


SCRIPT = """
import sys, numpy as np, pandas as pd, wfdb
from scipy.signal import butter, sosfiltfilt
x = wfdb.rdrecord(sys.argv[1], channels=[0]).p_signal[:, 0]
ys = np.array([sosfiltfilt(butter(n, 45, fs=360, output="sos"), x) for n in range(1, 14)])
pd.DataFrame({"time": np.arange(len(x)) / 360, "lower": ys.min(0), "upper": ys.max(0)}).to_csv(sys.argv[2])
"""


def command(size: str, out: str, leads: int = 1, peer: bool = True) -> Case:
    def prepare(folder: Path) -> tuple[Work, Work | None]:
        counts = np.round(200 * ecg(360, SECONDS[size])).astype("<i2")
        np.repeat(counts[:, None], leads, axis=1).tofile(folder / "ecg.dat")
        lines = [f"ecg.dat 16 200/mV 16 0 0 0 0 lead{index}\n" for index in range(leads)]
        (folder / "ecg.hea").write_text(f"ecg {leads} 360 {len(counts)}\n{''.join(lines)}")
        run = partial(subprocess.run, check=True, capture_output=True, cwd=folder)
        ours = ["-m", "gammascope", "envelope", "ecg.hea", "--order", "1:13", "--cutoff", "45", "--force"]
        theirs = partial(run, [sys.executable, "-c", SCRIPT, "ecg", "peer.csv"])
        return partial(run, [sys.executable, *ours, "--out", out]), theirs if peer else None

    name = "wfdb, SciPy and pandas script" if peer else ""
    return Case(f"Envelope to {Path(out).suffix}", "command line", f"{size} × {leads}", prepare, name)


def cases() -> Iterator[Case]:
    headline = [
        ("orders 1–13", PAPER, "tight", recursive(), "sosfiltfilt per member", 10, 1800),
        ("orders 1–13 × 35–45 Hz", RANGE, "tight", recursive(edges=GRID), "the same, 13 × 21 grid", 20, 300),
        ("interval method", PAPER, "interval", sorted_windows, "NumPy sort of each window", 25, 30),
    ]
    for feature, kernels, method, peer, name, target, peer_s in headline:
        for fs in RECORDS:
            for size in ("10 s", "30 min", "24 h"):
                scale = max(SECONDS[size] / peer_s, 1)
                yield library(
                    feature, kernels, method, peer, name, fs, size, 1 if size == "10 s" else target, scale
                )
    others = {
        name: (kernels, "tight", peer, "SciPy per member", scale)
        for name, (kernels, peer, scale) in FAMILIES.items()
    }
    others["maxitive method"] = (PAPER, "maxitive", running_maxima, "NumPy running extremes", 60)
    for feature, (kernels, method, peer, name, scale) in others.items():
        for size, target, part in (("10 s", 1, 1), ("30 min", 2, scale), ("5 h", 2, 10 * scale)):
            yield library(feature, kernels, method, peer, name, 360, size, target, part)
    yield command("10 s", "band.csv")
    yield command("30 min", "band.csv")
    yield command("24 h", "band.edf", leads=3, peer=False)
