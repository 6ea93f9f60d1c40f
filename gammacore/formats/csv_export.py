"""Plain tables that pandas or a spreadsheet reads with its default settings.

What does not fit one table goes beside it: each further rate, the events and the provenance.
"""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from gammacore.formats.decimal_text import format_few_rows, format_rows
from gammacore.formats.receipts import has_receipt, receipt
from gammacore.formats.selection import Selection
from gammacore.parallel import parallel_map, spans
from gammacore.progress import Progress
from gammacore.results import Cell
from gammacore.values import Samples
from gammacore.version import __version__

SEPARATORS = {".csv": ",", ".tsv": "\t"}
EVENT_COLUMNS = ("onset [s]", "duration [s]", "label", "note", "track", "channel")

_FORMULA_STARTS = ("=", "+", "-", "@")
_VALUES_PER_TASK = 1 << 16
_FEW_VALUES = 1 << 18


def paths(path: Path, selection: Selection) -> list[Path]:
    files = list(_tables(path, selection))
    if selection.tracks:
        files.append(events_path(path) if files else path)
    return [*files, _provenance_path(path)] if selection.provenance else files


def companions(path: Path) -> dict[Path, bool]:
    events, about = events_path(path), _provenance_path(path)
    found = {events: has_receipt(events, about)} if events.is_file() else {}
    if about.is_file() and re.match(rb'{\s*"gammascope": ', about.read_bytes()):
        found[about] = True
    return found


def write(path: Path, selection: Selection, progress: Progress) -> None:
    tables = _tables(path, selection)
    for file, part in progress.each(list(tables)):
        _write_signals(file, tables[file], part)
    if selection.tracks:
        rows = (
            (round(onset_s, 9), round(duration_s, 9), *track.kinds[kind], track.name, track.channel)
            for track in selection.tracks
            for onset_s, duration_s, kind in zip(
                track.onset_s.tolist(), track.duration_s.tolist(), track.kind.tolist(), strict=True
            )
        )
        write_rows(events_path(path) if tables else path, EVENT_COLUMNS, rows)
    if selection.provenance:
        about = {"gammascope": __version__, "provenance": selection.provenance}
        if tables and selection.tracks:
            about["annotations"] = receipt(events_path(path))
        _provenance_path(path).write_text(json.dumps(about, indent=2, ensure_ascii=False) + "\n", "utf-8")


def write_rows(path: Path, heading: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Stream rows to a file, with text kept from becoming formulas."""
    # Excel needs the byte order mark to show µV. A plain heading is spared it.
    with path.open("w", encoding="utf-8" if "".join(heading).isascii() else "utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=SEPARATORS[path.suffix.lower()], lineterminator="\n")
        writer.writerows(map(_cell, row) for row in chain([heading], rows))


def events_path(path: Path) -> Path:
    return path.with_suffix(f".annotations{path.suffix}")


def unguarded(text: str) -> str:
    """Text as it was before `write_rows` kept it from being a formula."""
    return text[1:] if text.startswith("'") and text[1:].lstrip().startswith(_FORMULA_STARTS) else text


def _cell(value: Cell) -> Cell:
    if isinstance(value, str):
        text = value.replace("\r\n", "\n").replace("\r", "\n")
        return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
    return None if value is None or math.isnan(value) else value


def _provenance_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.json")


def _tables(path: Path, selection: Selection) -> dict[Path, Selection]:
    return {
        path.with_suffix(f".{fs:.12g}Hz{path.suffix}") if index else path: group
        for index, (fs, group) in enumerate(selection.by_rate().items())
    }


def _write_signals(path: Path, selection: Selection, progress: Progress) -> None:
    columns = selection.columns
    write_rows(path, ["time [s]", *(f"{c.name} [{c.unit}]" if c.unit else c.name for c in columns)], ())
    longest = max(columns, key=lambda column: column.n_samples)
    rounding = np.array([0, *(column.rounding for column in columns)])
    separator = SEPARATORS[path.suffix.lower()]
    as_text: Callable[[list[Samples]], bytes | memoryview] = partial(format_few_rows, separator=separator)
    if rounding.any() or longest.n_samples * len(rounding) > _FEW_VALUES:
        as_text = partial(format_rows, rounding=rounding, separator=separator)
    decimals = max(9, math.ceil(math.log10(longest.fs)) + 5)
    position = longest.first
    with path.open("ab") as file:
        for block in selection.frames([1] * len(columns), longest.n_samples, progress):
            count = len(block[0])
            block.insert(0, np.round(np.arange(position, position + count) / longest.fs, decimals))
            position += count
            tasks = spans(0, count, max(_VALUES_PER_TASK // len(block), 1))
            file.writelines(parallel_map(as_text, [[each[a:b] for each in block] for a, b in tasks]))
