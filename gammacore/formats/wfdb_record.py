"""WFDB records: https://physionet.org/physiotools/wag/header-5.htm and signal-5.htm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import limits
from gammacore.formats.options import ReadOptions
from gammacore.formats.wfdb_annotations import annotations_beside
from gammacore.formats.wfdb_header import Header, Signal, read_header
from gammacore.formats.windows import BLOCK_SAMPLES, Reader, multiplexed, pieced, read_bytes
from gammacore.progress import Progress
from gammacore.signals import Channel, Record, distinct
from gammacore.units import millivolts_per
from gammacore.values import Samples

_BITS_FOR_THREE = {
    "8": 24,
    "80": 24,
    "310": 32,
    "311": 32,
    "212": 36,
    "16": 48,
    "61": 48,
    "160": 48,
    "24": 72,
    "32": 96,
}
_FLAC = ("508", "516", "524")
_DEFAULT_GAIN = 200.0
_MISSING = {"16": -32768, "212": -2048}
"""In the two commonest formats, which are decoded here so that wfdb need not be imported."""


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    header = read_header(path)
    limits.check_channels(header.n_signals)
    record = _joined(path, header, progress) if header.segments else _segment(path, header)
    tracks, files, notices = annotations_beside(record, header.fs)
    time = header.base_time
    return replace(
        record,
        annotations=tuple(tracks),
        clock_s=time.hour * 3600 + time.minute * 60 + time.second + time.microsecond / 1e6 if time else None,
        notices=(*record.notices, *notices),
        files=(*record.files, *files),
    )


def _segment(path: Path, header: Header) -> Record:
    """The signals that one header describes."""
    signals = header.signals
    if len(signals) != header.n_signals:
        raise InputError(f"It declares {header.n_signals} signals and describes {len(signals)}.")
    stored = defaultdict(list)
    for signal in signals:
        stored[signal.file_name].append(signal)
    files = {_beside(path, name): group for name, group in stored.items() if name != "~"}
    present = {file: _frames_in(file, group) for file, group in files.items()}
    declared = header.n_frames or min(present.values(), default=0)
    n_frames = min([declared, *present.values()])
    notices = tuple(
        f"{file.name} is cut short: it holds {count:,} of the {declared:,} frames that the header declares."
        for file, count in present.items()
        if count < declared
    )
    per_frame = [signal.samples_per_frame or 1 for signal in signals]
    if any(abs(signal.skew or 0) * sum(per_frame) > BLOCK_SAMPLES * 64 for signal in signals):
        raise InputError("A signal's skew is millions of samples.")
    if len(stored) == len(files) and all(map(_is_common, files.values())):
        in_file = {
            group[0].file_name: iter(_common_format(file, group, n_frames)) for file, group in files.items()
        }
        readers = [next(in_file[signal.file_name]) for signal in signals]
    else:
        readers = _any_format(path, signals, n_frames, declared, per_frame)
    channels = tuple(
        Channel(signal.name or "", signal.units, header.fs * count, n_frames * count, reader)
        for signal, count, reader in zip(signals, per_frame, readers, strict=True)
    )
    return Record(path.stem, channels, notices=notices, files=(path, *files))


def _beside(header: Path, name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts or ":" in name:
        raise InputError(f"It refers to {name}, which is outside its folder.")
    return header.parent / name


def _frames_in(file: Path, signals: Sequence[Signal]) -> int:
    if not file.is_file():
        raise InputError(f"Its signal file {file.name} is missing.")
    storage, offset = signals[0].format, signals[0].byte_offset or 0
    if storage in _FLAC:
        import soundfile

        return max(int(soundfile.info(file).frames - offset) // int(signals[0].samples_per_frame or 1), 0)
    if storage not in _BITS_FOR_THREE:
        raise InputError(f"{storage} is not a WFDB storage format.")
    samples = max(file.stat().st_size - offset, 0) * 8 * 3 // _BITS_FOR_THREE[storage]
    return int(samples // sum(signal.samples_per_frame or 1 for signal in signals))


def _is_common(signals: Sequence[Signal]) -> bool:
    storage = signals[0].format
    return storage in _MISSING and all(signal.format == storage and not signal.skew for signal in signals)


def _common_format(file: Path, signals: Sequence[Signal], n_frames: int) -> list[Reader]:
    per_frame = [signal.samples_per_frame or 1 for signal in signals]
    width, offset, storage = sum(per_frame), signals[0].byte_offset or 0, signals[0].format
    unpack, missing = _unpack_16 if storage == "16" else _unpack_212, _MISSING[storage]

    def decode(start: int, stop: int) -> Sequence[NDArray[Any]] | NDArray[Any]:
        frames = unpack(file, offset, width * start, width * stop).reshape(-1, width)
        stored = np.where(frames == missing, np.nan, frames) if frames.min() == missing else frames
        if width == len(signals):
            return stored.T
        return [each.reshape(-1) for each in np.split(stored, np.cumsum(per_frame[:-1], dtype=int), axis=1)]

    def calibrate(index: int, digital: NDArray[Any], out: Samples) -> None:
        out[:] = digital
        if baseline := signals[index].baseline:
            out -= baseline
        out /= signals[index].adc_gain or _DEFAULT_GAIN

    return multiplexed(decode, n_frames, per_frame, calibrate)


def _unpack_16(file: Path, offset: int, start: int, stop: int) -> NDArray[np.int16]:
    return np.frombuffer(read_bytes(file, offset + 2 * start, 2 * (stop - start)), "<i2")


def _unpack_212(file: Path, offset: int, start: int, stop: int) -> NDArray[np.int16]:
    """Three bytes hold two samples. The middle one has the high bits of both, the first's in its low half."""
    first = start // 2 * 3
    content = read_bytes(file, offset + first, (3 * stop + 1) // 2 - first) + bytes(1)
    pairs = np.empty((len(content) // 3, 2), np.int16)
    even = np.ndarray(len(pairs), "<i2", content, 0, 3)
    odd = np.ndarray(len(pairs), ">i2", content, 1, 3)
    pairs[:, 0] = even << 4 >> 4
    pairs[:, 1] = odd >> 4 & -256 | odd & 255
    return pairs.reshape(-1)[start % 2 :][: stop - start]


def _any_format(
    path: Path, signals: Sequence[Signal], n_frames: int, declared: int, per_frame: list[int]
) -> list[Reader]:
    import wfdb

    # A skewed signal is stored late, so the last frames of a file that is cut short cannot be completed.
    readable = n_frames if n_frames == declared else n_frames - max(signal.skew or 0 for signal in signals)

    def decode(start: int, stop: int) -> Sequence[Samples]:
        last = max(min(stop, readable), start)
        values: Sequence[Samples] = [np.empty(0)] * len(signals)
        if last > start:
            values = wfdb.read_record(path, layout="expanded", start=start, stop=last).signals.values
        if last == stop:
            return values
        pairs = zip(values, per_frame, strict=True)
        return [np.pad(each, (0, (stop - last) * count), constant_values=np.nan) for each, count in pairs]

    return multiplexed(decode, n_frames, per_frame)


def _joined(path: Path, header: Header, progress: Progress) -> Record:
    """A multi-segment record. Channels come and go, and each segment has its own gains."""
    pieces: dict[str, list[tuple[int, Channel]]] = defaultdict(list)
    layout: dict[str, Channel] = {}
    files, notices, n_frames = [path], [], 0
    for reference, _ in progress.each(header.segments, "Reading segment headers"):
        first, n_frames = n_frames, n_frames + reference.n_frames
        if reference.name == "~":
            continue
        file = _beside(path, f"{reference.name}.hea")
        try:
            with limits.blaming(file, "WFDB"):
                segment = _segment(file, read_header(file))
        except InputError as error:
            notices.append(f"Segment {reference.name} is shown as missing. {error}")
            continue
        files += segment.files
        notices += segment.notices
        names = distinct(channel.name for channel in segment.channels)
        if header.segments[0].n_frames and len(layout) == len(names):  # A fixed layout goes by position.
            names = list(layout)
        for name, channel in zip(names, segment.channels, strict=True):
            layout.setdefault(name, channel)
            count = round(channel.fs / header.fs)
            length = min(channel.n_samples, reference.n_frames * count)
            if length:
                pieces[name].append((first * count, replace(channel, n_samples=length)))
    if not pieces and notices:
        raise InputError(f"None of its segments can be read. {notices[0]}")
    channels = tuple(
        _spliced(replace(like, name=name), pieces[name], n_frames / header.fs)
        for name, like in layout.items()
    )
    return Record(path.stem, channels, notices=tuple(notices), files=tuple(dict.fromkeys(files)))


def _spliced(like: Channel, pieces: list[tuple[int, Channel]], duration_s: float) -> Channel:
    fs = pieces[0][1].fs if pieces else like.fs
    scales = []
    for _, piece in pieces:
        ours, theirs = millivolts_per(like.unit), millivolts_per(piece.unit)
        if piece.fs != fs or (piece.unit.casefold() != like.unit.casefold() and not (ours and theirs)):
            raise InputError(
                f"{like.name} changes from {like.unit} at {fs:g} Hz to {piece.unit} at {piece.fs:g} Hz."
            )
        scales.append(theirs / ours if ours and theirs else 1.0)
    reader = pieced(
        [start for start, _ in pieces],
        [piece.n_samples for _, piece in pieces],
        lambda index, start, stop: pieces[index][1].reader(start, stop) * scales[index],
    )
    return Channel(like.name, like.unit, fs, round(duration_s * fs), reader)
