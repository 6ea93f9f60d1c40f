"""NumPy's .npy and .npz. Arrays of Python objects are never loaded, as that would run code."""

import math
import zipfile
from functools import partial
from pathlib import Path
from threading import Lock
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import bundle, limits
from gammacore.formats.arrays import Contents, record_of
from gammacore.formats.options import ReadOptions
from gammacore.formats.selection import Selection
from gammacore.formats.stored import StoredArray
from gammacore.parallel import parallel_map, spans
from gammacore.progress import Progress
from gammacore.signals import Record

_WORTH_THREADS_BYTES = 1 << 22
_BLOCK_BYTES = 1 << 18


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
                contents.add("", StoredArray(path, file.tell(), shape, "F" if fortran else "C", dtype))
            return record_of(path, contents, options)
    with zipfile.ZipFile(path) as archive:
        entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
        limits.check_size("It", sum(entry.file_size for entry in entries), size, loaded=True)
        load = partial(_load, archive, Lock())
        arrays = parallel_map(load, entries, progress) if size > _WORTH_THREADS_BYTES else map(load, entries)
        for entry, array in zip(entries, arrays, strict=True):
            if array is not None:
                contents.add(entry.filename.removesuffix(".npy"), array)
    return record_of(path, contents, options)


def _load(archive: zipfile.ZipFile, lock: Lock, entry: zipfile.ZipInfo) -> NDArray[Any] | None:
    with archive.open(entry) as member:
        with lock:  # NumPy parses a header with `ast`, which is not thread-safe before Python 3.12.
            shape, fortran, dtype = _header(member, entry.file_size)
        if dtype.hasobject:
            return None
        array = np.empty(shape, dtype, order="F" if fortran else "C")
        content = array.reshape(-1, order="A").view(np.uint8)
        for start, stop in spans(0, len(content), _BLOCK_BYTES):
            content[start:stop] = np.frombuffer(member.read(stop - start), np.uint8)
        return array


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
