"""Building blocks for channels that read a window at a time."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.values import Samples

Reader: TypeAlias = Callable[[int, int], Samples]
Decoder: TypeAlias = Callable[[int, int], Sequence[NDArray[Any]] | NDArray[Any]]
"""Given a range of frames, the samples of every channel."""

BLOCK_SAMPLES = 1 << 18


def read_bytes(path: Path, offset: int, count: int) -> bytes:
    # Not a memory map, which would crash the program if the file shrank and lock it on Windows.
    with path.open("rb", buffering=0) as file:
        file.seek(offset)
        content = file.read(count)
    if len(content) < count:
        raise InputError(f"{path.name} has become shorter since it was opened.")
    return content


def multiplexed(
    decode: Decoder,
    n_frames: int,
    per_frame: Sequence[int],
    calibrate: Callable[[int, NDArray[Any], Samples], None] | None = None,
) -> list[Reader]:
    """A reader for each of the channels that are stored in turns. They share the blocks lately decoded.

    `calibrate(channel, stored, out)` writes physical values, where `decode` does not give them.
    """
    frames = max(BLOCK_SAMPLES // sum(per_frame), 1)

    def reader(index: int) -> Reader:
        size = frames * per_frame[index]

        def read(start: int, stop: int) -> Samples:
            samples = np.empty(stop - start)
            for block in range(start // size, (stop - 1) // size + 1):
                stored = _decoded(decode, block * frames, min((block + 1) * frames, n_frames))[index]
                first, last = max(start, block * size), min(stop, (block + 1) * size)
                part = stored[first - block * size : last - block * size]
                if calibrate:
                    calibrate(index, part, samples[first - start : last - start])
                else:
                    samples[first - start : last - start] = part
            return samples

        return read

    return [reader(index) for index in range(len(per_frame))]


@lru_cache(maxsize=16)  # One cache for all records, so that a study's memory does not grow with their number.
def _decoded(decode: Decoder, start: int, stop: int) -> Sequence[NDArray[Any]] | NDArray[Any]:
    return decode(start, stop)


def pieced(starts: Sequence[int], lengths: Sequence[int], read: Callable[[int, int, int], Samples]) -> Reader:
    """Pieces in order of their start, with gaps between. `read(piece, start, stop)` counts within a piece."""

    def read_window(start: int, stop: int) -> Samples:
        samples = np.full(stop - start, np.nan)
        for piece in range(max(bisect_right(starts, start) - 1, 0), bisect_right(starts, stop - 1)):
            origin = starts[piece]
            first, last = max(start, origin), min(stop, origin + lengths[piece])
            if first < last:
                samples[first - start : last - start] = read(piece, first - origin, last - origin)
        return samples

    return read_window
