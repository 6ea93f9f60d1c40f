"""Continuous EDF+, streamed a block of data records at a time."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from pathlib import Path

import numpy as np

from gammacore.errors import InputError
from gammacore.formats.edf import OUR_END, OUR_MISSING, OUR_NOTE, OUR_RECORDING
from gammacore.formats.quantising import Extent, common_frame, count_frames, quantise, survey
from gammacore.formats.selection import Column, Selection
from gammacore.progress import Progress

_DIGITAL_MAX = 32767
_SIGNAL_FIELDS = (16, 80, 8, 8, 8, 8, 8, 80, 8, 32)
_MAX_RECORD_SAMPLES = 1 << 21
_NOTE_LENGTH = 100


def write(path: Path, selection: Selection, progress: Progress) -> None:
    columns = selection.columns
    duration, per_record = _record_shape(columns) if columns else (Decimal(0), [])
    n_records = count_frames(columns, per_record) if columns else 1
    extents = survey(selection, per_record, progress.part(0, 0.5), seek_gain=False) if columns else []
    ranges = [_physical_range(extent) for extent in extents]
    whole_s, late_s = divmod(Decimal(f"{selection.start_clock_s or 0:.6f}"), 1)
    stamp_bytes = len(f"+{late_s + n_records * duration:f}") + 3
    lists, list_bytes = _packed(
        _annotations(selection, extents, float(n_records * duration), late_s), n_records
    )
    slot = (stamp_bytes + list_bytes + 1) // 2
    signals = [
        (
            label,
            "" if label == column.name else column.name,
            column.unit,
            *limits,
            -_DIGITAL_MAX,
            _DIGITAL_MAX,
            "",
            count,
            "",
        )
        for column, label, limits, count in zip(columns, _labels(columns), ranges, per_record, strict=True)
    ]
    signals.append(("EDF Annotations", "", "", "-1", "1", -32768, 32767, "", slot, ""))

    def annotation_slots(first: int, count: int) -> bytes:
        stamps = (
            (index, f"+{late_s + index * duration:f}\x14\x14\0") for index in range(first, first + count)
        )
        return b"".join(
            (stamp.encode() + lists.get(index, b"")).ljust(2 * slot, b"\0") for index, stamp in stamps
        )

    with path.open("wb") as file:
        file.write(_header(signals, int(whole_s), n_records, duration))
        if not columns:
            file.write(annotation_slots(0, 1))
            return
        edges, done = np.cumsum([0, *per_record]).tolist(), 0
        for block in selection.frames(per_record, n_records, progress.part(0.5, 1)):
            records = np.empty((len(block[0]) // per_record[0], edges[-1] + slot), "<i2")
            for index, (column, samples) in enumerate(zip(columns, block, strict=True)):
                low, high = map(float, ranges[index])
                gain = 2 * _DIGITAL_MAX / (high - low)
                digital = quantise(samples - low, gain, -_DIGITAL_MAX, column.rounding, OUR_MISSING)
                records[:, edges[index] : edges[index + 1]] = digital.reshape(len(records), -1)
            records[:, edges[-1] :] = np.frombuffer(annotation_slots(done, len(records)), "<i2").reshape(
                -1, slot
            )
            done += len(records)
            file.write(records.data)


def _record_shape(columns: list[Column]) -> tuple[Decimal, list[int]]:
    """The duration nearest a second that eight characters state truly, and the samples in it."""
    frame_hz, per_frame = common_frame(columns, "EDF")
    if frame_hz.is_integer() and frame_hz * sum(per_frame) <= _MAX_RECORD_SAMPLES:
        return Decimal(1), [int(frame_hz) * count for count in per_frame]
    frames = np.arange(1, max(min(_MAX_RECORD_SAMPLES // sum(per_frame), math.ceil(frame_hz * 60)), 1) + 1)
    exact_s = frames / frame_hz
    scale = 10.0 ** (6 - np.floor(np.log10(np.maximum(exact_s, 1))))
    stated_s = np.rint(exact_s * scale) / scale
    errors = np.abs(stated_s / exact_s - 1)
    best = int(np.where(errors <= max(errors.min(), 1e-10), np.abs(np.log(exact_s)), np.inf).argmin())
    duration = np.format_float_positional(stated_s[best], trim="-")
    if len(duration) > 8 or errors[best] > 1e-6:
        raise InputError(f"EDF cannot state a rate of {columns[0].fs:g} Hz.")
    return Decimal(duration), [int(frames[best]) * count for count in per_frame]


def _physical_range(extent: Extent) -> tuple[str, str]:
    """A range that is wider than the samples', so that a bound can always be rounded outwards."""
    low, high = extent.limits
    spare = (high - low) * 1e-4 or abs(low) * 1e-3 or 1.0
    return _eight_characters(low - spare, ROUND_FLOOR), _eight_characters(high + spare, ROUND_CEILING)


def _eight_characters(value: float, rounding: str) -> str:
    numbers = [
        Context(digits, rounding).create_decimal(repr(value)).normalize() for digits in range(8, 0, -1)
    ]
    plain = next((text for number in numbers if len(text := f"{number:f}") <= 8), None)
    return plain or next(text for number in numbers if len(text := f"{number:E}") <= 8)


def _labels(columns: list[Column]) -> list[str]:
    """Distinct names of 16 characters that still say which bound they are."""
    labels = ["EDF Annotations", "BDF Annotations"]
    for column in columns:
        name, side = _ascii(column.name), ("", " upper", " lower")[column.rounding]
        stem = name.replace(side, "")
        endings = (f"{f' {number}' if number > 1 else ''}{side}" for number in range(1, len(labels) + 2))
        candidates = (stem[: 16 - len(ending)].rstrip() + ending for ending in endings)
        labels.append(next(label for label in candidates if label not in labels))
    return labels[2:]


def _ascii(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    plain = unicodedata.normalize("NFKD", re.sub("[µμ]", "u", text).replace("°", "deg").replace("–", "-"))
    return re.sub("[^ -~]", "_", "".join(each for each in plain if not unicodedata.combining(each)))


def _annotations(selection: Selection, extents: list[Extent], end_s: float, late_s: Decimal) -> list[bytes]:
    notes = [f"starts {selection.start_s:.9g} s into its source"] if selection.start_s else []
    notes += textwrap.wrap(selection.provenance, _NOTE_LENGTH)
    events = [(0.0, 0.0, OUR_NOTE + note) for note in notes]
    for column, extent in zip(selection.columns, extents, strict=True):
        label = f"{OUR_NOTE}no data in {column.name}"
        events += [(start / column.fs, (stop - start) / column.fs, label) for start, stop in extent.gaps]
    if (
        true_end_s := max((column.n_samples / column.fs for column in selection.columns), default=0)
    ) < end_s - 1e-7:
        events.append((true_end_s, 0.0, OUR_END))
    for track in selection.from_start():
        texts = [f"{label} {note}".strip() for label, note in track.kinds]
        events += zip(
            track.onset_s.tolist(),
            track.duration_s.tolist(),
            (texts[k] for k in track.kind.tolist()),
            strict=True,
        )
    lists = []
    for onset_s, duration_s, text in sorted(events, key=lambda event: event[0]):
        lasting = f"\x15{_seconds(duration_s)}" if duration_s else ""
        printable = re.sub(r"[\0-\x1f]", " ", text)
        lists.append(f"+{_seconds(onset_s + float(late_s))}{lasting}\x14{printable}\x14\0".encode())
    return lists


def _seconds(time_s: float) -> str:
    return f"{time_s:.7f}".rstrip("0").rstrip(".")


def _packed(lists: list[bytes], n_records: int) -> tuple[dict[int, bytes], int]:
    """The lists shared evenly among the records, and the most bytes in one. A list may lie in any record."""
    shares: dict[int, list[bytes]] = {}
    total, position = sum(map(len, lists)), 0
    for entry in lists:
        shares.setdefault(position * n_records // total, []).append(entry)
        position += len(entry)
    packed = {record: b"".join(entries) for record, entries in shares.items()}
    return packed, max(map(len, packed.values()), default=0)


def _header(signals: Sequence[tuple[object, ...]], clock_s: int, n_records: int, duration: Decimal) -> bytes:
    """The patient and the date are written as unknown, in the way that EDF+ lays down."""
    time = f"{clock_s // 3600:02}.{clock_s // 60 % 60:02}.{clock_s % 60:02}"
    fields = [("0", 8), ("X X X X", 80), (OUR_RECORDING, 80), ("01.01.85", 8), (time, 8)]
    fields += [(f"{256 * (len(signals) + 1)}", 8), ("EDF+C", 44), (f"{n_records}", 8), (f"{duration:f}", 8)]
    fields += [(f"{len(signals)}", 4)]
    fields += [
        (f"{signal[index]}", width) for index, width in enumerate(_SIGNAL_FIELDS) for signal in signals
    ]
    return "".join(_ascii(text)[:width].ljust(width) for text, width in fields).encode()
