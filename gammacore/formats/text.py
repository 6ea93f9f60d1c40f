"""Delimited text, as instruments, programs and spreadsheets write it."""

import csv
import io
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from gammacore.errors import InputError
from gammacore.formats import event_table, limits, vocabulary
from gammacore.formats.columns import Column
from gammacore.formats.csv_export import events_path, unguarded
from gammacore.formats.options import ReadOptions
from gammacore.formats.tabular import Tabulation
from gammacore.formats.text_body import Joined, parse_body
from gammacore.formats.text_cells import expecting_utf8
from gammacore.formats.text_layout import Layout, find_layout, find_separator, split
from gammacore.formats.text_preamble import stated_in
from gammacore.formats.windows import read_bytes
from gammacore.progress import Progress
from gammacore.signals import Record

_HEAD_BYTES = 1 << 20
_USUAL_HEAD_BYTES = 1 << 16
_HEAD_LINES = 1000
_MAX_TRANSPOSED_BYTES = 256 << 20
_USUAL_CHANNELS = 64


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    size = path.stat().st_size
    limits.check_size("It", size, size, loaded=True)
    return read_table(path, partial(read_bytes, path), size, options, progress)


def read_rows(
    path: Path, rows: Iterable[Iterable[object]], options: ReadOptions, progress: Progress
) -> Record:
    """A table that is already split into cells."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    content = text.getvalue().encode()
    return read_table(path, lambda at, count: content[at : at + count], len(content), options, progress, "\t")


@expecting_utf8()
def read_table(
    path: Path,
    read: Callable[[int, int], bytes],
    size: int,
    options: ReadOptions,
    progress: Progress,
    separator: str = "",
) -> Record:
    head = read(0, min(size, _HEAD_BYTES))
    if b"\0" in head.rstrip(b"\0"):
        if path.suffix.lower() == ".dat":
            raise InputError(f"It is binary, and no WFDB header ({path.stem}.hea) beside it describes it.")
        raise InputError("It has NUL bytes, so it is not UTF-8 text. If it is UTF-16, save it as CSV UTF-8.")
    raw = head[:_USUAL_HEAD_BYTES].splitlines(keepends=True)
    raw = raw if len(raw) > _HEAD_LINES else head.splitlines(keepends=True)
    unfinished = size > len(head) or (len(raw) > 2 and not head.endswith((b"\r", b"\n")))
    raw = raw[: min(max(len(raw) - unfinished, 1), _HEAD_LINES)]
    lines = [line.decode("utf-8", "replace").removeprefix("\ufeff") for line in raw]
    if event_table.starts_one(lines):
        return Record(path.stem, (), event_table.parse(read(0, size), path.stem))
    if _lies_in_rows(lines, size <= len(head), options):
        if size > _MAX_TRANSPOSED_BYTES:
            raise InputError(
                f"Its channels are in rows, for which the limit is {_MAX_TRANSPOSED_BYTES:,} bytes."
            )
        whole = [line for line in read(0, size).decode("utf-8-sig").splitlines() if line.strip()]
        limits.check_channels(len(whole))
        rows = [split(line, separator or find_separator(whole[-3:])) for line in whole]
        longest = max(map(len, rows))
        turned = zip_longest(*(row for row in rows if len(row) > longest / 100), fillvalue="")
        return read_rows(path, turned, options.replace(channels_in="columns"), progress)
    layout = find_layout(lines, options, separator)
    limits.check_channels(layout.width)
    body, notices = parse_body(read, sum(map(len, raw[: layout.start])), size, layout, progress.part(0, 0.9))
    columns, fs = _columns(layout, body)
    table = Tabulation(columns, options, fs, notices)
    if "\ufffd" in "".join(lines[: layout.start]):
        table.notices.append(
            "Some text above the numbers is not UTF-8, so names or units may be wrong. Save it as CSV UTF-8."
        )
    record = table.record(path.stem)
    if not (beside := events_path(path)).is_file():
        return record
    with limits.blaming(beside, "annotation"):
        tracks = event_table.parse(beside.read_bytes(), "annotations")
    tracks = tuple(track.replace(onset_s=track.onset_s - table.origin_s) for track in tracks)
    return replace(record, annotations=record.annotations + tracks, files=(path, beside))


def _lies_in_rows(lines: list[str], complete: bool, options: ReadOptions) -> bool:
    if options.channels_in or not (filled := [line for line in lines if line.strip()]):
        return options.channels_in == "rows"
    separator = find_separator(filled[-3:])
    width = len(split(filled[-1], separator))
    if width > limits.MAX_CHANNELS:
        return True
    headed = any(cell[:1].isalpha() and cell.lower() != "nan" for cell in split(filled[0], separator)[2:5])
    return complete and not headed and width > max(len(filled), _USUAL_CHANNELS)


def _holds_any(cells: Joined) -> bool:
    values = cells[:]
    return bool((values == values).any())  # Only NaN differs from itself.


def _columns(layout: Layout, body: list[Joined]) -> tuple[list[Column], float | None]:
    """The columns that hold something, and the rate that the preamble states."""
    used = [index for index, cells in enumerate(body) if layout.kinds[index] or _holds_any(cells)]
    # PhysioNet's exports give the interval as the unit of a first column, "sample interval".
    first_heading = " ".join(layout.names[:1] + layout.units[:1])
    stated = stated_in([*layout.preamble, first_heading], len(used), layout.decimal)
    names = dict(enumerate(layout.names)) or dict(zip(used, stated.names, strict=False))
    units = dict(enumerate(layout.units)) or dict(zip(used, stated.units, strict=False))
    columns = []
    for index, cells in enumerate(body):
        name, unit = vocabulary.split_unit(unguarded(" ".join(names.get(index, "").split())))
        if index in used or unit:
            unit = unit or units.get(index, "")
            title = name or f"Column {index + 1}"
            columns.append(
                Column(name, "" if unit == "-" else unit, cells, title, layout.kinds[index] == "stamp")
            )
    return columns, stated.fs
