"""WAV and FLAC, as fractions of full scale."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats.options import ReadOptions
from gammacore.formats.windows import multiplexed
from gammacore.progress import Progress
from gammacore.signals import Channel, Record
from gammacore.values import Samples


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    info = soundfile.info(path)

    # Widening 16-bit samples here is faster than in libsndfile, and only the channel asked for pays for it.
    stored, scale = ("int16", 2.0**-15) if info.subtype == "PCM_16" else ("float64", 1.0)

    def decode(start: int, stop: int) -> NDArray[Any]:
        frames: NDArray[Any] = soundfile.read(path, start=start, stop=stop, dtype=stored, always_2d=True)[0]
        if len(frames) < stop - start:
            raise InputError(f"It is cut short after {start + len(frames):,} of {info.frames:,} samples.")
        return frames.T

    def calibrate(_: int, samples: NDArray[Any], out: Samples) -> None:
        np.multiply(samples, scale, out=out)

    readers = multiplexed(decode, info.frames, [1] * info.channels, calibrate)
    channels = tuple(Channel("", "", info.samplerate, info.frames, reader) for reader in readers)
    # libsndfile shortens the data to fit the file, and says so only in its log.
    cut_short = re.search(r"^data *: \d+ \(should be", info.extra_info, re.MULTILINE)
    notices = (f"The file is cut short. The {info.frames:,} samples present are read.",) if cut_short else ()
    return Record(path.stem, channels, notices=notices)
