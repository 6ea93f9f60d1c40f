"""Recordings to try the application on."""

from dataclasses import replace

from gammacore import formats, gamma
from gammacore.signals import Channel, Record
from gammascope.paths import RESOURCES


def ecg() -> Record:
    """Five minutes of MIT-BIH record 208, lead MLII, at 360 Hz."""
    return replace(formats.open_record(RESOURCES / "samples" / "mitdb208.hea"), name="MIT-BIH 208")


def mackey_glass() -> Record:
    """The chaotic series of the gamma-filter paper, one sample to every 6 units of time."""
    return Record("Mackey-Glass", (Channel.of(gamma.mackey_glass(3000), fs=1 / 6, name="x"),))
