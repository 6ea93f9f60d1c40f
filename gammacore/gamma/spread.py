"""Linear gamma models as a kernel set, whose envelope is the spread of their predictions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gammacore.envelopes import envelope
from gammacore.gamma.model import GammaModel
from gammacore.gamma.taps import reach
from gammacore.kernels import Kernels
from gammacore.kernels.finite import MAX_TAPS
from gammacore.values import Samples


def fits_a_kernel(model: GammaModel) -> bool:
    return model.kernel is None and _length(model) * (1 + len(model.input_centre)) <= MAX_TAPS


def _length(model: GammaModel) -> int:
    return reach(model.order, model.mu, 1e-11)


@dataclass(frozen=True, eq=False)
class ModelSet:
    """Models of the same inputs, centres and delay.

    The inputs and a constant are interleaved into one signal, and each model's impulse responses and offset
    into one kernel. Bounding each input's share separately would be far wider where inputs are alike.
    """

    models: tuple[GammaModel, ...]

    @cached_property
    def length(self) -> int:
        return max(_length(model) for model in self.models)

    @cached_property
    def kernels(self) -> Kernels:
        first = self.models[0]
        taps = np.zeros((len(self.models), self.length, 1 + len(first.input_centre)))
        for kernel, model in zip(taps, self.models, strict=True):
            kernel[0, 0] = model.resting_output - first.resting_output
            kernel[:, 1:] = model.impulse_response(self.length).T * first.input_scale
        return Kernels(taps=taps.reshape(len(taps), -1), centre=0, name="Models")

    def bounds(self, x: Samples) -> Samples:
        """The lowest and highest output (two rows), before the delay, for inputs that are the rows of x."""
        first, stride = self.models[0], 1 + len(x)
        frames = np.zeros((self.length + x.shape[1], stride))
        frames[:, 0] = 1.0
        frames[self.length :, 1:] = np.nan_to_num(
            (x.T - first.input_centre) / first.input_scale, posinf=0, neginf=0
        )
        band = envelope(frames[:, ::-1].ravel(), self.kernels, fs=1.0)
        ends = slice((self.length + 1) * stride - 1, None, stride)
        return first.resting_output + np.array([band.lower[ends], band.upper[ends]])
