"""Parsing the rows of a text table with pandas, a block on each core."""

import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats.text_cells import MISSING, bare, is_missing, number
from gammacore.formats.text_layout import COMMENT, SPACES, Layout, split
from gammacore.parallel import parallel_map
from gammacore.progress import Progress

BLOCK_BYTES = 4 << 20

_LINE_START = r"(?:^|(?<=\r)(?!\n))"
_COMMENT_LINE = re.compile(rf"{_LINE_START}{COMMENT}[^\r\n]*(?:\r\n?|\n)?".encode(), re.MULTILINE)
_EMPTY_ROW = re.compile(
    rf'{_LINE_START}(?:""|[ ])*[,;|\t](?:""|[ ,;|\t])*(?=[\r\n]|\Z)'.encode(), re.MULTILINE
)
_SPELLINGS = [*{spelling for word in MISSING for spelling in (word, word.upper(), word.title())}, "NaN"]


@dataclass
class Body:
    columns: list[NDArray[Any]]
    repairs: Counter[str] = field(default_factory=Counter)
    empty_rows: int = 0


def parse_body(
    read: Callable[[int, int], bytes], start: int, size: int, layout: Layout, progress: Progress
) -> Body:
    """The columns in bytes `start` to `size`, which `read(offset, count)` gives."""
    edges = [start]
    for offset in range(start + BLOCK_BYTES, size, BLOCK_BYTES):
        if line_end := re.search(rb"\r\n?|\n", read(offset, min(1 << 16, size - offset))):
            edges.append(offset + line_end.end())

    def parse(span: tuple[int, int]) -> Body:
        block = read(span[0], span[1] - span[0])
        try:
            return _parse_block(block, layout, last=span[1] == size)
        except pd.errors.ParserError:
            _blame_line(block, len(read(0, span[0]).splitlines()), layout)
            raise

    blocks = parallel_map(parse, list(pairwise([*edges, size])), progress)
    columns = []
    for _ in range(layout.width):  # Each column's blocks are let go as it is joined.
        columns.append(np.concatenate([block.columns.pop(0) for block in blocks]))
    return Body(
        columns, sum((block.repairs for block in blocks), Counter()), sum(b.empty_rows for b in blocks)
    )


def _parse_block(block: bytes, layout: Layout, last: bool) -> Body:
    block = block.rstrip(b"\0\x1a\r\n") if last else block
    if b"\0" in block:
        raise InputError("It holds binary data among its text.")
    if b"#" in block or b"%" in block or (b"/" in block and b"//" in block):
        block = _COMMENT_LINE.sub(b"", block)
    table = _frame(block, layout)
    if table[0].hasnans and table.isna().all(axis=1).any():  # Rows that say "NaN" stay.
        table = _frame(_EMPTY_ROW.sub(b"", block), layout)
    lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) + last
    body = Body(
        [table[index].to_numpy() for index in range(layout.width)], empty_rows=max(lines - len(table), 0)
    )
    _read_odd_cells(body, layout, last)
    return body


def _frame(block: bytes, layout: Layout) -> Any:
    options: dict[str, Any] = {
        "sep": r"\s+" if layout.separator == SPACES else layout.separator,
        "decimal": layout.decimal,
        "header": None,
        "skipinitialspace": True,
        "dtype": {index: object for index, kind in enumerate(layout.kinds) if kind in ("stamp", "text")},
        "keep_default_na": False,
        "na_values": {i: [""] if kind == "text" else _SPELLINGS for i, kind in enumerate(layout.kinds)},
        "low_memory": False,
        "encoding_errors": "replace",
    }
    table = pd.read_csv(io.BytesIO(block), names=range(layout.width), **options)
    if not isinstance(table.index, pd.RangeIndex):  # pandas makes an index of a first row's extra cells.
        raise pd.errors.ParserError("A row has more cells than the table has columns")
    return table


def _read_odd_cells(body: Body, layout: Layout, last: bool) -> None:
    """Make numbers of the columns that pandas left as text, and drop the rows that are only text."""
    n_rows = len(body.columns[0])
    text, numbers = np.zeros(n_rows, np.int64), []
    for index, cells in enumerate(body.columns):
        if layout.kinds[index] in ("stamp", "text"):
            continue
        if cells.dtype.kind == "O":
            codes, distinct = pd.factorize(cells)
            spelt = [bare(str(cell)) for cell in distinct]
            values = [np.nan if is_missing(cell) else number(cell, layout.decimal) for cell in spelt]
            if not layout.kinds[index] and all(value is None for value in values) and values:
                continue  # Sparse text, such as marks, of which the first lines showed none.
            text += np.array([*(value is None for value in values), False])[codes]
            body.columns[index] = np.array([*values, np.nan], np.float64)[codes]
        numbers.append(body.columns[index])
    if not text.any():
        return
    drop = (text > 0) & np.logical_and.reduce([np.isnan(column) for column in numbers]) & (len(numbers) > 1)
    if last:  # A footer, such as a row of totals.
        drop |= np.logical_and.accumulate(text[::-1] > 0)[::-1] & np.isnan(numbers[0])
    body.columns = [column[~drop] for column in body.columns]
    body.repairs["Rows of text among the numbers are left out"] += int(drop.sum())
    body.repairs["Cells that are not numbers are shown as missing"] += int(text[~drop].sum())


def _blame_line(block: bytes, lines_before: int, layout: Layout) -> None:
    for line_number, line in enumerate(block.splitlines(), lines_before + 1):
        text = line.decode(errors="replace")
        if not re.match(COMMENT, text) and (count := len(split(text, layout.separator))) > layout.width:
            raise InputError(
                f"Line {line_number:,} has {count} cells, where the table has {layout.width} columns."
            )
