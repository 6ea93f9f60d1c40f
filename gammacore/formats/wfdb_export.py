"""WFDB records: 16 bits where that loses nothing, and otherwise 32."""

import math
import re
import struct
from pathlib import Path

import numpy as np

from gammacore.errors import InputError
from gammacore.events import Events
from gammacore.formats.bundle import identifier
from gammacore.formats.quantising import Extent, common_frame, count_frames, quantise, survey
from gammacore.formats.receipts import has_receipt, receipt
from gammacore.formats.registry import SUFFIXES
from gammacore.formats.selection import Column, Selection
from gammacore.formats.wfdb_annotations import AUX, NOTE, RESOLUTION, SKIP, SYMBOLS, annotations_beside
from gammacore.progress import Progress
from gammacore.signals import Record

_CODES = {symbol: code for code, symbol in SYMBOLS.items()}
_FINE_HZ = 1000.0
_COMMENT_LENGTH = 200


def paths(path: Path, selection: Selection) -> list[Path]:
    if not re.fullmatch(r"[-\w]+", path.stem, re.ASCII) or path.suffix != ".hea":
        raise InputError(
            f"A WFDB header is named with letters, digits, - and _, and then .hea; not {path.name}."
        )
    taken = {suffix[1:] for suffix in SUFFIXES} | {"json"}
    annotators = [path.with_suffix(f".{identifier(track.name, taken).lower()}") for track in selection.tracks]
    return [path, *([path.with_suffix(".dat")] if selection.signals else []), *annotators]


def companions(path: Path) -> dict[Path, bool]:
    _, files, _ = annotations_beside(Record(path.stem, (), files=(path,)), _FINE_HZ)
    return {file: has_receipt(file, path) for file in files}


def write(path: Path, selection: Selection, progress: Progress) -> None:
    columns = selection.columns
    fs, n_frames, lines = _FINE_HZ, 0, []
    if columns:
        fs, per_frame = common_frame(columns, "WFDB")
        n_frames = count_frames(columns, per_frame)
        lines = _write_signals(path.with_suffix(".dat"), selection, per_frame, progress)
    clock = ""
    if (clock_s := selection.start_clock_s) is not None:
        minutes, milliseconds = divmod(round(clock_s * 1000) % 86_400_000, 60_000)
        clock = f" {minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    notes = [f"Starts {selection.start_s:.9g} s into its source."] if selection.start_s else []
    notes += selection.provenance.encode("ascii", "backslashreplace").decode().splitlines()
    rates = [fs, max((column.fs for column in columns), default=fs)]
    for file, track in zip(paths(path, selection)[1 + bool(columns) :], selection.from_start(), strict=True):
        file.write_bytes(_annotation_bytes(track, rates))
        notes.append(receipt(file))
    # The WFDB library reads lines of up to 255 characters.
    comments = [
        f"# {note[at : at + _COMMENT_LENGTH]}"
        for note in notes
        for at in range(0, len(note), _COMMENT_LENGTH)
    ]
    record_line = f"{path.stem} {len(columns)} {_decimal(fs)} {n_frames}{clock}"
    path.write_text("\n".join([record_line, *lines, *comments, ""]), "utf-8")


def _write_signals(file: Path, selection: Selection, per_frame: list[int], progress: Progress) -> list[str]:
    """Write the samples, and return the header's lines for them."""
    columns = selection.columns
    pairs = list(
        zip(columns, survey(selection, per_frame, progress.part(0, 0.5), seek_gain=True), strict=True)
    )
    exact = [_exact_calibration(column, extent) for column, extent in pairs]
    bits = 16 if all(exact) else 32
    calibrations = [each or _fine_calibration(extent) for each, (_, extent) in zip(exact, pairs, strict=True)]
    edges = np.cumsum([0, *per_frame]).tolist()
    firsts: list[int] = []
    sums = [0] * len(columns)
    with file.open("wb") as output:
        for block in selection.frames(per_frame, count_frames(columns, per_frame), progress.part(0.5, 1)):
            frames = np.empty((len(block[0]) // per_frame[0], edges[-1]), f"<i{bits // 8}")
            for index, (column, samples) in enumerate(zip(columns, block, strict=True)):
                digital = quantise(samples, *calibrations[index], column.rounding, -(2 ** (bits - 1)))
                frames[:, edges[index] : edges[index + 1]] = digital.reshape(len(frames), -1)
                sums[index] += int(digital.sum())
            firsts = firsts or frames[0, edges[:-1]].tolist()
            output.write(frames.data)
    lines = []
    for column, count, (gain, baseline), first, total in zip(
        columns, per_frame, calibrations, firsts, sums, strict=True
    ):
        # A signal without a unit would be read as millivolts.
        unit = "_".join(re.sub("[µμ]", "u", column.unit).split()) or "NU"
        storage, checksum = f"{bits}x{count}" if count > 1 else bits, (total + 32768) % 65536 - 32768
        name = " ".join(column.name.split())
        lines.append(
            f"{file.name} {storage} {_decimal(gain)}({baseline})/{unit} {bits} 0 {first} {checksum} 0 {name}"
        )
    return lines


def _exact_calibration(column: Column, extent: Extent) -> tuple[float, int] | None:
    low, high = extent.limits
    gain = 1.0 if extent.gain is None else extent.gain
    if column.rounding or not gain or (high - low) * gain > 65532 or max(-low, high) * gain > 2**30:
        return None
    return gain, 0 if max(-low, high) * gain < 32767 else -round((low + high) / 2 * gain)


def _fine_calibration(extent: Extent) -> tuple[float, int]:
    low, high = extent.limits
    return 10.0 ** math.floor(math.log10(2e9 / max(-low, high, 1e-30))), 0


def _decimal(number: float) -> str:
    return np.format_float_positional(number, trim="-")


def _annotation_bytes(track: Events, rates: list[float]) -> bytes:
    """A label that WFDB has no code for, and a duration, go into the note."""
    on_samples = (fs for fs in rates if np.allclose(track.onset_s * fs, np.rint(track.onset_s * fs), 0, 1e-3))
    fs = next(on_samples, rates[-1] * math.ceil(_FINE_HZ / rates[-1]))
    parts = [_annotation(NOTE, 0, RESOLUTION + _decimal(fs))]
    steps = np.diff(np.rint(track.onset_s * fs).astype(np.int64), prepend=0).tolist()
    for step, duration_s, kind in zip(steps, track.duration_s.tolist(), track.kind.tolist(), strict=True):
        label, note = track.kinds[kind]
        if label not in _CODES:
            note = f"{label} {note}".strip()
        if duration_s:
            note = f"{note} (for {duration_s:.9g} s)".strip()
        parts.append(_annotation(_CODES.get(label, NOTE), step, note))
    return b"".join([*parts, bytes(2)])


def _annotation(code: int, step: int, note: str) -> bytes:
    content = b""
    while step > 1023:
        skipped = min(step, 2**31 - 1)
        content += struct.pack("<3H", SKIP << 10, skipped >> 16, skipped & 0xFFFF)
        step -= skipped
    content += struct.pack("<H", code << 10 | step)
    if text := note.encode()[:255].decode(errors="ignore").encode():
        content += struct.pack("<H", AUX << 10 | len(text)) + text + bytes(len(text) % 2)
    return content
