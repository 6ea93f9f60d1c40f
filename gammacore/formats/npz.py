"""NumPy's .npy and .npz. Arrays of Python objects are never loaded, as that would run code."""

import math
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import bundle, limits
from gammacore.formats.arrays import Contents, record_of
from gammacore.formats.options import ReadOptions
from gammacore.formats.selection import Selection
from gammacore.progress import Progress
from gammacore.signals import Record


@dataclass(frozen=True)
class _Stored:
    """An array that is mapped only while a part is copied. A lasting map crashes if the file shrinks."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]

    def __getitem__(self, index: Any) -> NDArray[Any]:
        order: Any = "F" if self.fortran else "C"
        return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, order)[index])


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    contents, size = Contents(), path.stat().st_size
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            file.seek(0)
            shape, fortran, dtype = _header(file, size)
            if dtype.hasobject:
                raise InputError(
                    "It holds pickled Python objects, which are not loaded because they can run code."
                )
            if math.prod(shape):
                contents.add("", _Stored(path, file.tell(), shape, fortran, dtype))
            return record_of(path, contents, options)
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
        limits.check_size("It", sum(entry.file_size for entry in entries), size, loaded=True)
        for entry, _ in progress.each(entries, "Reading arrays"):
            with archive.open(entry) as member:
                if not _header(member, entry.file_size)[2].hasobject:
                    member.seek(0)
                    contents.add(
                        entry.filename.removesuffix(".npy"), npy.read_array(member, allow_pickle=False)
                    )
    return record_of(path, contents, options)


def write(path: Path, selection: Selection, progress: Progress) -> None:
    packed = bundle.pack(selection)
    with zipfile.ZipFile(path, "w") as archive:
        streams = selection.streams(path.parent, progress)
        for (variable, column), blocks in zip(packed.columns.items(), streams, strict=True):
            with archive.open(f"{variable}.npy", "w", force_zip64=True) as member:
                npy.write_array_header_1_0(
                    member, {"descr": "<f8", "fortran_order": False, "shape": (column.n_samples,)}
                )
                for block in blocks:
                    member.write(np.ascontiguousarray(block, "<f8").data)
        for variable, array in packed.small.items():
            with archive.open(f"{variable}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def _header(file: IO[bytes], size: int) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    first_version = npy.read_magic(file) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0)(file)
    declared, stored = math.prod(shape) * max(dtype.itemsize, 1), size - file.tell()
    if declared > stored and not dtype.hasobject and (dtype.itemsize or declared > limits.MAX_ENTRIES):
        raise InputError(f"It is cut short: an array declares {declared:,} bytes and has {stored:,}.")
    return shape, fortran, dtype
