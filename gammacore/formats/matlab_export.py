"""Version 5 MAT files, which MATLAB, Octave and SciPy all read."""

import struct
from pathlib import Path

import numpy as np
import scipy

from gammacore.errors import InputError
from gammacore.formats import bundle
from gammacore.formats.matlab import DOUBLE, DOUBLE_CLASS, INT8, INT32, MATRIX, UINT32
from gammacore.formats.selection import Selection
from gammacore.progress import Progress

_MAX_SAMPLES = (2**31 - 1024) // 8


def write(path: Path, selection: Selection, progress: Progress) -> None:
    packed = bundle.pack(selection)
    if (longest := max((column.n_samples for column in selection.columns), default=0)) > _MAX_SAMPLES:
        raise InputError(
            f"A MAT variable holds {_MAX_SAMPLES:,} samples, not {longest:,}. Export a range, or HDF5."
        )
    # Lists of text become cell arrays.
    small = {
        key: each.astype(object) if each.dtype.kind == "U" and each.ndim else each
        for key, each in packed.small.items()
    }
    with path.open("wb") as file:
        scipy.io.savemat(file, small, oned_as="column")
        # savemat takes whole arrays only, so the long ones are appended to what it wrote.
        streams = selection.streams(path.parent, progress)
        for (variable, column), blocks in zip(packed.columns.items(), streams, strict=True):
            file.write(_vector_tags(variable, column.n_samples))
            file.writelines(np.ascontiguousarray(block, np.float64).data for block in blocks)


def _vector_tags(name: str, count: int) -> bytes:
    """All that precedes the values of a column of doubles, in this machine's byte order as savemat's is."""
    tags = struct.pack("=4I", UINT32, 8, DOUBLE_CLASS, 0) + struct.pack("=4I", INT32, 8, count, 1)
    tags += struct.pack("=2I", INT8, len(name)) + name.encode() + bytes(-len(name) % 8)
    tags += struct.pack("=2I", DOUBLE, 8 * count)
    return struct.pack("=2I", MATRIX, len(tags) + 8 * count) + tags
