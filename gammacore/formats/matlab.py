"""MATLAB's MAT files. Version 7.3 is HDF5. SciPy reads the earlier ones, but for plain arrays of numbers."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import limits
from gammacore.formats.arrays import Contents, record_of
from gammacore.formats.options import ReadOptions
from gammacore.formats.stored import StoredArray
from gammacore.progress import Progress
from gammacore.signals import Record

HEADER_BYTES = 128
INT8, INT32, UINT32, DOUBLE, MATRIX, COMPRESSED = 1, 5, 6, 9, 14, 15
DOUBLE_CLASS = 6

_NUMBER_TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
_DATA_TYPES = {*_NUMBER_TYPES, 16, 17, 18}
_WORTH_MAPPING_BYTES = 1 << 20
_CELL, _STRUCT, _CHAR, _LAST_NUMERIC = 1, 2, 4, 15
_COMPLEX_FLAG = 0x800


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    with path.open("rb") as file:
        version = scipy.io.matlab.matfile_version(file)[0]
    if version == 2:
        from gammacore.formats import hdf5

        return hdf5.read(path, options, progress)
    limits.check_size("It", path.stat().st_size, path.stat().st_size, loaded=True)
    contents = Contents()
    for name, value in _variables(path, progress) if version == 1 else scipy.io.loadmat(path).items():
        if not name.startswith("__"):
            _gather(name, value, contents)
    return record_of(path, contents, options)


def _gather(path: str, value: Any, contents: Contents) -> None:
    if not isinstance(value, np.ndarray | StoredArray):
        return
    if isinstance(value, StoredArray):
        contents.add(path, value)
    elif value.dtype.names:
        for index, item in enumerate(value.flat, 1):
            for name in value.dtype.names:
                _gather(f"{path}{f'({index})' if value.size > 1 else ''}/{name}", item[name], contents)
    elif value.dtype.kind != "O":
        contents.add(path, value)
    elif all(isinstance(item, np.ndarray) and item.dtype.kind == "U" for item in value.flat):
        contents.texts[path] = ["".join(item.flat) for item in value.flat]
    else:
        for index, item in enumerate(value.flat, 1):
            _gather(f"{path}{{{index}}}", item, contents)


def _variables(path: Path, progress: Progress) -> Iterator[tuple[str, Any]]:
    """The variables of a version 5 file, each checked first.

    SciPy trusts the types and sizes that a file declares, and can crash or exhaust memory on a damaged one.
    """
    content = np.memmap(path, np.uint8, "r").data
    order = "<" if bytes(content[126:128]) == b"IM" else ">"
    unpacked = 0
    for (kind, data), _ in progress.each(list(_elements(content[HEADER_BYTES:], order))):
        if compressed := kind == COMPRESSED:
            inflated = zlib.decompressobj().decompress(data, limits.MAX_LOADED_BYTES - unpacked + 1)
            unpacked += len(inflated)
            limits.check_size("It", unpacked, len(content), loaded=True)
            kind, data = next(_elements(memoryview(inflated), order))
        if kind != MATRIX:
            raise InputError(f"It is damaged: a variable has the type {kind}.")
        if not _is_plain(data, order, 0):
            continue
        if data and (numbers := _real_numbers(data, order)):
            name, array = numbers
            if compressed or array.nbytes < _WORTH_MAPPING_BYTES:
                yield name, array if compressed else array.copy()
            else:
                offset = array.ctypes.data - np.asarray(content).ctypes.data
                yield name, StoredArray(path, offset, array.shape, "F", array.dtype)
        else:
            alone = b"".join([content[:HEADER_BYTES], struct.pack(f"{order}II", MATRIX, len(data)), data])
            yield from scipy.io.loadmat(io.BytesIO(alone)).items()


def _real_numbers(matrix: memoryview, order: str) -> tuple[str, NDArray[Any]] | None:
    """The name of a plain array, and a view of its values, which SciPy would copy. None for other kinds."""
    (_, flags), (_, shape), (_, name), *parts = _elements(matrix, order)
    (word,) = struct.unpack_from(f"{order}I", flags)
    if word & 0xFF < DOUBLE_CLASS or word & _COMPLEX_FLAG or parts[0][0] not in _NUMBER_TYPES:
        return None
    values = np.frombuffer(parts[0][1], order + _NUMBER_TYPES[parts[0][0]])
    return str(name, "latin-1"), values.reshape(np.frombuffer(shape, f"{order}i4"), order="F")


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at + 8 <= len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # Up to four bytes share the tag's eight.
            yield kind & 0xFFFF, data[at + 4 : at + 4 + min(kind >> 16, 4)]
            at += 8
            continue
        if at + 8 + size > len(data):
            raise InputError(
                f"It is cut short: an array declares {size:,} bytes and has {len(data) - at - 8:,}."
            )
        yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == COMPRESSED else -size % 8)


def _is_plain(matrix: memoryview, order: str, depth: int) -> bool:
    """Whether an array holds only numbers, text, cells and structures: no objects or sparse arrays."""
    if depth > limits.MAX_DEPTH:
        raise InputError(f"Its structures are nested more than {limits.MAX_DEPTH} deep.")
    if not matrix:
        return True
    (_, flags), (_, shape), _, *parts = _elements(matrix, order)
    (word,) = struct.unpack_from(f"{order}I", flags)
    kind = word & 0xFF
    if kind not in (_CELL, _STRUCT, _CHAR) and not DOUBLE_CLASS <= kind <= _LAST_NUMERIC:
        return False
    count = math.prod(np.frombuffer(shape, f"{order}i4").tolist())
    if kind == _STRUCT:
        (_, name_bytes), (_, names), *parts = parts
        fields = len(names) // struct.unpack(f"{order}i", name_bytes)[0]
        expected, types = count * fields, {MATRIX}
    elif kind == _CELL:
        expected, types = count, {MATRIX}
    else:
        expected, types = 1 + bool(word & _COMPLEX_FLAG), _DATA_TYPES
    if (
        len(flags) != 8
        or not 0 <= count <= len(matrix)
        or len(parts) != expected
        or any(each not in types for each, _ in parts)
    ):
        raise InputError("It is damaged: an array's contents do not match its declared type and size.")
    return types is _DATA_TYPES or all(_is_plain(part, order, depth + 1) for _, part in parts)
