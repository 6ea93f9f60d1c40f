"""EDF, EDF+, BDF and BDF+: https://www.edfplus.info/specs/.

edfio parses the signal headers. The data records are read here, because edfio loads a BDF file whole and
closes the gaps of a discontinuous one.
"""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import edfio
import numpy as np
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import edf_annotations, limits
from gammacore.formats.options import ReadOptions
from gammacore.formats.tracks import track_of
from gammacore.formats.windows import Reader, multiplexed, pieced, read_bytes
from gammacore.progress import Progress
from gammacore.signals import Channel, Record
from gammacore.values import Samples

OUR_RECORDING = "Startdate X X X GammaScope"
"""Marks our exports. EDF has no missing value, so they use the one code below their digital range."""
OUR_MISSING = -32768
OUR_NOTE = "GammaScope: "
OUR_END = "Recording ends"

_BLOCK = 256
_ANNOTATIONS = "(annotations)"


@dataclass(frozen=True)
class _Header:
    signals: tuple[Any, ...]
    sample_bytes: int
    declared_records: int
    record_s: float
    discontinuous: bool
    clock_s: float | None
    ours: bool

    @property
    def size(self) -> int:
        return _BLOCK * (len(self.signals) + 1)

    @property
    def edges(self) -> list[int]:
        """Where each signal starts in a data record, and where the last ends, in samples."""
        return [0, *np.cumsum([signal.samples_per_data_record for signal in self.signals]).tolist()]


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    header = _read_header(path)
    edges = [edge * header.sample_bytes for edge in header.edges]
    n_records, notices = _count_records(header, path.stat().st_size - header.size, edges[-1])
    slots = [
        slice(*edges[i : i + 2]) for i, signal in enumerate(header.signals) if signal.label == _ANNOTATIONS
    ]
    found = edf_annotations.scan(
        path, header.size, (n_records, edges[-1]), slots, header.discontinuous, progress
    )
    notices += found.notices
    events, end_s = found.events, math.inf
    if header.ours:
        end_s = min((event.onset_s for event in events if event.label == OUR_END), default=end_s)
        events = [
            event for event in events if event.label != OUR_END and not event.label.startswith(OUR_NOTE)
        ]
    channels = []
    for signal, reader in zip(header.signals, _readers(path, header, n_records), strict=True):
        if signal.label == _ANNOTATIONS:
            continue
        if not header.record_s > 0:
            raise InputError(f"Its data records last {header.record_s:g} s, so it has no sampling rate.")
        if calibrated := _calibration(signal) is not None:
            unit = (
                signal.physical_dimension.strip().replace("Âµ", "µ").replace("Î¼", "µ")
            )  # UTF-8 as Latin-1.
        else:
            notices.append(f"{signal.label} has no usable calibration, and is shown as stored counts.")
        count = signal.samples_per_data_record
        fs = float(f"{count / header.record_s:.15g}")
        channel = Channel(
            signal.label, unit if calibrated else "", fs, round(min(n_records * count, end_s * fs)), reader
        )
        channels.append(
            _with_gaps(channel, found.record_onsets_s, count) if header.discontinuous else channel
        )
    tracks = (track_of(events),) if events else ()
    clock_s = None if header.clock_s is None else (header.clock_s + found.start_s) % 86400
    return Record(path.stem, tuple(channels), tracks, clock_s, tuple(notices))


def _read_header(path: Path) -> _Header:
    with path.open("rb") as file:
        main = file.read(_BLOCK).replace(b"\0", b" ")
        bdf = main[1:8] == b"BIOSEMI"
        if len(main) < _BLOCK or not (bdf or main[:8].strip() == b"0"):
            raise InputError("It does not start with an EDF or BDF header.")
        count = int(_number(main[252:256], "number of signals"))
        limits.check_channels(count)
        rest = file.read(_BLOCK * max(count, 0)).replace(b"\0", b" ")
    if count < 1 or len(rest) < _BLOCK * count:
        raise InputError(f"Its header declares {count} signals, but describes {len(rest) // _BLOCK}.")
    # edfio hides annotation signals, whose place we need, and stumbles on a decimal comma in a range.
    labels = re.sub(rb"[EB]DF Annotations ", _ANNOTATIONS.encode().ljust(16), rest[: 16 * count])
    ranges = rest[104 * count : 136 * count].replace(b",", b".")
    empty = main[:236] + b"0".ljust(8) + b"1".ljust(8) + main[252:]
    empty += labels + rest[16 * count : 104 * count] + ranges + rest[136 * count :]
    signals = edfio.read_edf(empty, lazy_load_data=False, header_encoding="latin-1").signals
    if min(signal.samples_per_data_record for signal in signals) < 1:
        raise InputError("A signal has no samples in a data record.")
    time = re.fullmatch(rb"([ \d]\d)\D([ \d]\d)\D([ \d]\d)", main[176:184])
    return _Header(
        signals,
        sample_bytes=3 if bdf else 2,
        declared_records=int(_number(main[236:244].strip() or b"-1", "number of data records")),
        record_s=_number(main[244:252], "record duration"),
        discontinuous=main[193:197] == b"DF+D" and any(signal.label == _ANNOTATIONS for signal in signals),
        clock_s=int(time[1]) * 3600 + int(time[2]) * 60 + int(time[3]) if time else None,
        ours=main[88:168].startswith(OUR_RECORDING.encode()),
    )


def _number(field: bytes, meaning: str) -> float:
    try:
        return float(field.replace(b",", b"."))
    except ValueError:
        raise InputError(f"Its {meaning} is {field.decode('latin-1').strip()!r}, not a number.") from None


def _count_records(header: _Header, data_bytes: int, record_bytes: int) -> tuple[int, list[str]]:
    present, spare = divmod(data_bytes, record_bytes)
    declared = header.declared_records
    if not present:
        raise InputError(f"It is cut short: a data record takes {record_bytes:,} bytes and it has {spare:,}.")
    if present < declared:
        return present, [f"The file is cut short: it holds {present:,} of its {declared:,} data records."]
    if present > declared:
        return present, [
            f"The header's record count is {declared}. The {present:,} records present are read."
        ]
    return present, [f"The {spare:,} bytes after the last data record are ignored."] if spare else []


def _calibration(signal: Any) -> tuple[float, float] | None:
    """The gain and offset in (digital + offset) * gain. The gain is negative for an inverted range."""
    try:
        gain = (signal.physical_max - signal.physical_min) / (signal.digital_max - signal.digital_min)
        offset = signal.physical_max / gain - signal.digital_max
    except (ValueError, ZeroDivisionError):
        return None
    return (gain, offset) if math.isfinite(gain) and math.isfinite(offset) else None


def _readers(path: Path, header: _Header, n_records: int) -> list[Reader]:
    edges, width = header.edges, header.sample_bytes
    calibrations = [_calibration(signal) or (1.0, 0.0) for signal in header.signals]

    def decode(start: int, stop: int) -> list[NDArray[Any]]:
        count = (stop - start) * edges[-1]
        offset = header.size + start * edges[-1] * width
        if width == 2:
            digital = np.frombuffer(read_bytes(path, offset, 2 * count), "<i2")
        else:  # Each 24-bit sample is read with the byte before it, which the shift drops, keeping the sign.
            digital = np.ndarray(count, "<i4", read_bytes(path, offset - 1, 3 * count + 1), strides=3) >> 8
        return [each.reshape(-1) for each in np.split(digital.reshape(stop - start, -1), edges[1:-1], axis=1)]

    def calibrate(index: int, digital: NDArray[Any], out: Samples) -> None:
        gain, offset = calibrations[index]
        np.add(digital, offset, out=out)
        out *= gain
        if header.ours and header.signals[index].digital_min > OUR_MISSING:
            out[digital == OUR_MISSING] = np.nan

    return multiplexed(decode, n_records, np.diff(edges).tolist(), calibrate)


def _with_gaps(stored: Channel, onsets_s: Samples, per_record: int) -> Channel:
    """A channel whose data records lie where their time stamps say."""
    early_or_late = (onsets_s * stored.fs - np.arange(len(onsets_s)) * per_record).round()
    if not limits.plausible_span(np.abs(early_or_late).max(), stored.n_samples):
        raise InputError(f"Its data records are spread over {np.ptp(onsets_s):g} s, nearly all of it gaps.")
    shifts = np.maximum.accumulate(early_or_late).astype(np.int64)
    # Time stamps are rounded, so a small overlap is no fault.
    if (overlaps := shifts - early_or_late > max(per_record / 2, 1)).any():
        raise InputError(f"Data record {overlaps.argmax() + 1} starts before the one before it ends.")
    firsts = np.flatnonzero(np.diff(shifts, prepend=-1))
    origins = (firsts * per_record).tolist()
    reader = pieced(
        (firsts * per_record + shifts[firsts]).tolist(),
        np.diff([*origins, stored.n_samples]).tolist(),
        lambda piece, start, stop: stored.reader(origins[piece] + start, origins[piece] + stop),
    )
    return Channel(stored.name, stored.unit, stored.fs, stored.n_samples + int(shifts[-1]), reader)
