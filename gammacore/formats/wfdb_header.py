"""WFDB headers, by wfdb's own grammar: https://physionet.org/physiotools/wag/header-5.htm.

Importing wfdb loads pandas, fsspec and requests, which takes longer than most commands' work. The module
that holds its grammar needs none of them, so it is loaded by itself.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import time
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any, NamedTuple

from gammacore.errors import InputError

_DEFAULT_HZ = 250.0


class Signal(NamedTuple):
    name: str | None
    file_name: str
    format: str
    samples_per_frame: int
    skew: int | None
    byte_offset: int | None
    adc_gain: float | None
    baseline: int
    units: str


class Segment(NamedTuple):
    name: str
    n_frames: int


@dataclass(frozen=True)
class Header:
    """What we use of `wfdb.read_header`'s result, under the same names."""

    n_signals: int
    fs: float
    n_frames: int | None
    base_time: time | None
    signals: tuple[Signal, ...]
    segments: tuple[Segment, ...]


def _load_grammar() -> Any:
    package: Any = find_spec("wfdb")
    spec: Any = PathFinder.find_spec("wfdb.io.header", [str(Path(package.origin).with_name("io"))])
    spec.loader.exec_module(module := module_from_spec(spec))
    return module


_GRAMMAR = _load_grammar()


def read_header(path: Path) -> Header:
    content = path.read_bytes()
    if not content.isascii() or content.lstrip().startswith(b"{"):
        return _read_by_wfdb(path)
    if not (lines := _GRAMMAR.parse_header_content(content.decode())[0]):
        raise InputError("It has no record line.")
    record = _fields(_GRAMMAR.rx_record, lines[0], "record")
    if not 0 < (fs := float(record["fs"] or _DEFAULT_HZ)) < float("inf"):
        raise InputError(f"Its sampling rate is {fs:g} Hz.")
    base_time = None
    if record["base_time"] and record["base_time"].count(":") <= 2:
        with suppress(ValueError):  # As in wfdb, a time in another form is no reason to refuse the signals.
            base_time = _GRAMMAR.wfdb_strptime(record["base_time"])
    return Header(
        int(record["n_sig"]),
        fs,
        _whole(record["sig_len"]),
        base_time,
        signals=() if record["n_seg"] else tuple(map(_signal, lines[1:])),
        segments=tuple(map(_segment, lines[1:])) if record["n_seg"] else (),
    )


def _read_by_wfdb(path: Path) -> Header:
    """For the rare header that is JSON, or is not ASCII."""
    import wfdb

    header = wfdb.read_header(path)
    signals = (Signal(*(getattr(s, name) for name in Signal._fields)) for s in getattr(header, "signals", ()))
    segments = (Segment(each.name, each.n_frames) for each in getattr(header, "segments", ()))
    return Header(
        header.n_signals, header.fs, header.n_frames, header.base_time, tuple(signals), tuple(segments)
    )


def _signal(line: str) -> Signal:
    fields = _fields(_GRAMMAR.rx_signal, line, "signal")
    return Signal(
        fields["sig_name"] or None,
        fields["file_name"],
        fields["fmt"],
        int(fields["samps_per_frame"] or 1),
        _whole(fields["skew"]),
        _whole(fields["byte_offset"]),
        float(fields["adc_gain"] or 0) or None,
        int(fields["baseline"] or fields["adc_zero"] or 0),
        (fields["units"] or "").removeprefix("/") or "mV",
    )


def _segment(line: str) -> Segment:
    fields = _fields(_GRAMMAR.rx_segment, line, "segment")
    return Segment(fields["seg_name"], int(fields["seg_len"]))


def _fields(pattern: re.Pattern[str], line: str, kind: str) -> re.Match[str]:
    if not (match := pattern.fullmatch(line)):
        raise InputError(f"It is damaged, or is no WFDB file: {line[:80]!r} is not a {kind} line.")
    return match


def _whole(field: str | None) -> int | None:
    return int(field) if field else None
