"""Named kernel sets: the built-in presets, and the user's own in their configuration folder."""

import json
from pathlib import Path

from platformdirs import user_config_path

from gammacore.atomic import replacing
from gammacore.errors import InputError
from gammacore.kernels.base import KernelSet
from gammacore.kernels.combined import Chain, Union
from gammacore.kernels.recursive import Butterworth, Notch
from gammacore.values import decode, encode


def _pass_band(low_hz: float, high_hz: float, phase: str) -> Chain:
    return Chain(
        stages=(
            Butterworth(order=(1, 2), cutoff_hz=low_hz, band="highpass", phase=phase),
            Butterworth(order=[2, 4], cutoff_hz=high_hz),
        )
    )


_BASELINE = Butterworth(order=(1, 2), cutoff_hz=(0.05, 0.67), band="highpass")

BUILT_IN: dict[str, KernelSet] = {
    "Paper: orders 1–13 at 45 Hz": Butterworth(order=(1, 13), cutoff_hz=45),
    "ECG low-pass 40–150 Hz": Butterworth(order=(2, 6), cutoff_hz=(40, 150)),
    "Baseline removal 0.05–0.67 Hz": _BASELINE,
    "Causal high-pass 0.05–0.67 Hz": _BASELINE.replace(phase="causal"),
    # A monitor's high-pass is causal, which is what shifts the ST segment. Both low-passes are centred,
    # because a delay of the whole trace would swamp the differences in shape.
    "Monitor against diagnostic": Union(sets=(_pass_band(0.5, 40, "causal"), _pass_band(0.05, 150, "zero"))),
    "Mains notch 50 Hz": Notch(frequency_hz=50, quality=(10, 50)),
    "Mains notch 60 Hz": Notch(frequency_hz=60, quality=(10, 50)),
    "EEG 0.3–1 Hz to 30–45 Hz": Chain(
        stages=(
            Butterworth(order=2, cutoff_hz=(0.3, 1), band="highpass"),
            Butterworth(order=(2, 4), cutoff_hz=(30, 45)),
        )
    ),
}


def presets() -> dict[str, KernelSet]:
    """The built-in sets by name, and then the user's own."""
    return BUILT_IN | _own()


def save_preset(name: str, kernels: KernelSet) -> None:
    """Keep a set under a name, in place of any of the user's own that has it."""
    if not (name := name.strip()):
        raise InputError("A preset needs a name.")
    if name in BUILT_IN:
        raise InputError(f"{name!r} is a built-in preset. Choose another name.")
    _write(_own() | {name: kernels})


def delete_preset(name: str) -> None:
    own = _own()
    if own.pop(name, None) is None:
        raise InputError(f"You have saved no preset named {name!r}.")
    _write(own)


def _path() -> Path:
    return user_config_path("GammaScope") / "presets.json"


def _own() -> dict[str, KernelSet]:
    try:
        own = {name: decode(saved) for name, saved in json.loads(_path().read_bytes()).items()}
        if not all(isinstance(kernels, KernelSet) for kernels in own.values()):
            raise ValueError("one of them is not a kernel set")
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"Cannot read your presets in {_path()}: {str(error).rstrip('.')}.") from error
    return own


def _write(own: dict[str, KernelSet]) -> None:
    try:
        _path().parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {_path()}: {error.strerror}.") from error
    with replacing(_path()) as scratch:
        scratch.write_text(json.dumps({name: encode(kernels) for name, kernels in own.items()}, indent=1))
