"""Filters of a kernel set drawn at random and applied by SciPy alone: the independent answer."""

import numpy as np
from scipy import signal

from gammacore import kernels as k

_TYPES = {
    k.Butterworth: "butter",
    k.Bessel: "bessel_mag",
    k.ChebyshevI: "cheby1",
    k.ChebyshevII: "cheby2",
    k.Elliptic: "ellip",
}


def draw(kernels, rng):
    """One filter of the set: off the grid on continuous ranges, and now and then at their ends."""
    if isinstance(kernels, k.Union):
        return draw(kernels.sets[rng.integers(len(kernels.sets))], rng)
    if isinstance(kernels, k.Chain):
        return k.Chain(stages=[draw(stage, rng) for stage in kernels.stages])
    if isinstance(kernels, k.Kernels):
        return kernels.replace(taps=rng.choice(kernels.taps))
    values = {}
    for name in kernels.parameters():
        choices = kernels.choices(name)
        value = choices[rng.integers(len(choices))]
        if isinstance(value, tuple):
            value = value[0] * (value[1] / value[0]) ** np.clip(rng.uniform(-0.2, 1.2), 0, 1)
        values[name] = value
    return kernels.replace(**values)


def output(one, x, fs, pad=4000):
    """The output of a single filter on a mirrored signal."""
    return _filtered(one, np.pad(x, pad, "reflect"), fs)[pad:-pad]


def _filtered(one, x, fs):
    if isinstance(one, k.Chain):
        for stage in one.stages:
            x = _filtered(stage, x, fs)
        return x
    if isinstance(one, k.Notch):
        sos = np.concatenate(signal.iirnotch(one.frequency_hz, one.quality, fs))[None]
    elif type(one) in _TYPES:
        ripple, attenuation = getattr(one, "ripple_db", None), getattr(one, "attenuation_db", None)
        band = one.band.replace("notch", "bandstop")
        edges = np.squeeze(one.edges())
        sos = signal.iirfilter(
            one.order, edges, ripple, attenuation, band, ftype=_TYPES[type(one)], output="sos", fs=fs
        )
    else:
        taps, centre = _taps(one, fs)
        return signal.convolve(x, taps)[centre : centre + len(x)]
    if one.phase == "zero":
        return signal.sosfiltfilt(sos, x)
    return signal.sosfilt(sos, x, zi=signal.sosfilt_zi(sos) * x[0])[0]


def _taps(one, fs):
    if isinstance(one, k.Kernels):
        return one.taps[0], one.centre
    causal = getattr(one, "phase", "zero") == "causal"
    if isinstance(one, k.WindowedFIR):
        band = one.band.replace("notch", "bandstop")
        taps = signal.firwin(one.length, one.edges(), window=one.window, pass_zero=band, fs=fs)
        return taps, 0 if causal else one.length // 2
    if isinstance(one, k.Gaussian):
        sigma = one.sigma_ms * fs / 1000
        taps = signal.windows.gaussian(2 * int(10 * sigma + 1) + 1, sigma)
        taps /= taps.sum()
    elif isinstance(one, k.MovingAverage):
        taps = np.full(one.length, 1 / one.length)
    else:
        taps = signal.savgol_coeffs(one.length, one.degree, pos=one.length - 1 if causal else None)
    centre = 0 if causal else len(taps) // 2
    return (signal.unit_impulse(len(taps), centre) - taps if one.band == "highpass" else taps), centre
