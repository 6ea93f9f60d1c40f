"""Parsing the rows of a text table with pandas, a block on each core."""

import io
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import vocabulary
from gammacore.formats.clock_text import WIDEST_STAMP
from gammacore.formats.text_cells import bare, is_missing, is_number, number
from gammacore.formats.text_layout import COMMENT, SPACES, Layout, split
from gammacore.parallel import parallel_map
from gammacore.progress import Progress

BLOCK_BYTES = 4 << 20

_LINE_START = r"(?:^|(?<=\r)(?!\n))"
_COMMENT_LINE = re.compile(rf"{_LINE_START}{COMMENT}[^\r\n]*(?:\r\n?|\n)?".encode(), re.MULTILINE)
_EMPTY_ROW = re.compile(
    rf'{_LINE_START}(?:""|[ ])*[,;|\t](?:""|[ ,;|\t])*(?=[\r\n]|\Z)'.encode(), re.MULTILINE
)


@dataclass
class _Block:
    columns: list[NDArray[Any]]
    repairs: Counter[str] = field(default_factory=Counter)


class Joined:
    """A column that stays in the blocks that it was parsed in, as joining them would double the memory."""

    def __init__(self, blocks: list[NDArray[Any]]) -> None:
        self._blocks = [block for block in blocks if len(block)] or blocks[:1]
        self._edges = [0, *accumulate(map(len, self._blocks))]
        self._dtype = np.result_type(*{block.dtype for block in self._blocks})

    def __len__(self) -> int:
        return self._edges[-1]

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        start, stop, _ = rows.indices(len(self))
        touched = range(bisect_right(self._edges, start) - 1, bisect_left(self._edges, stop))
        parts = [self._blocks[i][max(start - self._edges[i], 0) : stop - self._edges[i]] for i in touched]
        return np.concatenate([np.empty(0, self._dtype), *parts])


def parse_body(
    read: Callable[[int, int], bytes], start: int, size: int, layout: Layout, progress: Progress
) -> tuple[list[Joined], list[str]]:
    """The columns in bytes `start` to `size`, which `read(offset, count)` gives, and what was repaired."""
    edges = [start]
    for offset in range(start + BLOCK_BYTES, size, BLOCK_BYTES):
        if line_end := re.search(rb"\r\n?|\n", read(offset, min(1 << 16, size - offset))):
            edges.append(offset + line_end.end())

    def parse(span: tuple[int, int]) -> _Block:
        text = read(span[0], span[1] - span[0])
        try:
            return _parse_block(text, layout, last=span[1] == size)
        except pd.errors.ParserError:
            _blame_line(text, len(read(0, span[0]).splitlines()), layout)
            raise

    blocks = parallel_map(parse, list(pairwise([*edges, size])), progress)
    repairs = sum((block.repairs for block in blocks), Counter())
    columns = [Joined([block.columns[index] for block in blocks]) for index in range(layout.width)]
    return columns, [f"{what}: {count:,}." for what, count in repairs.items()]


def _parse_block(text: bytes, layout: Layout, last: bool) -> _Block:
    text, cut = _whole_rows(text.rstrip(b"\0\x1a"), layout) if last else (text, False)
    if b"\0" in text:
        raise InputError("It holds binary data among its text.")
    if b"#" in text or b"%" in text or (b"/" in text and b"//" in text):
        text = _COMMENT_LINE.sub(b"", text)
    block = _Block(_parse(text, layout))
    if _blank(block.columns[0]).any() and np.logical_and.reduce(list(map(_blank, block.columns))).any():
        block = _Block(_parse(_EMPTY_ROW.sub(b"", text), layout))  # Rows that say "NaN" stay.
    if "stamp" not in layout.kinds and not any(map(vocabulary.names_time, layout.names)):
        # With no times to place the rows by, an empty one may have been a missing sample.
        lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) + last
        block.repairs["Empty rows among the samples are skipped"] = lines - len(block.columns[0])
    block.repairs["The file ends in the middle of a row. Rows left out"] = cut
    _read_odd_cells(block, layout, last)
    return block


def _whole_rows(text: bytes, layout: Layout) -> tuple[bytes, bool]:
    """The end of a file, less a last line that was never finished, and whether there was one."""
    *earlier, last = text[-(1 << 16) :].splitlines()[-2:] or [b""]
    if earlier and last.strip() and text.endswith(last):
        before, cells = (split(line.decode(errors="replace"), layout.separator) for line in (*earlier, last))
        if len(cells) < len(before):
            return text.removesuffix(last).rstrip(b"\r\n"), True
    return text.rstrip(b"\r\n"), False


def _parse(text: bytes, layout: Layout) -> list[NDArray[Any]]:
    types = {"stamp": f"S{WIDEST_STAMP + 1}", "text": object}
    table = pd.read_csv(
        io.BytesIO(text),
        sep=r"\s+" if layout.separator == SPACES else layout.separator,
        decimal=layout.decimal,
        header=None,
        names=range(layout.width),
        skipinitialspace=b'"' in text,  # Numbers may be padded anyway, and without it pandas is faster.
        dtype={index: types[kind] for index, kind in enumerate(layout.kinds) if kind in types} or None,
        low_memory=False,
    )
    if not isinstance(table.index, pd.RangeIndex):  # pandas makes an index of a first row's extra cells.
        raise pd.errors.ParserError("A row has more cells than the table has columns")
    return [table[index].to_numpy() for index in range(layout.width)]


def _blank(cells: NDArray[Any]) -> NDArray[np.bool_]:
    blank: NDArray[np.bool_] = cells == b"" if cells.dtype.kind == "S" else pd.isna(cells)
    return blank


def _read_odd_cells(block: _Block, layout: Layout, last: bool) -> None:
    """Make numbers of the columns that pandas left as text, and drop the rows that are only text."""
    if not any(cells.dtype.kind == "O" for cells in block.columns):
        return
    text, numbers = np.zeros(len(block.columns[0]), np.int64), []
    for index, cells in enumerate(block.columns):
        if layout.kinds[index] in ("stamp", "text"):
            continue
        if cells.dtype.kind == "O":
            codes, distinct = pd.factorize(cells)
            spelt = [bare(str(cell)) for cell in distinct]
            values = [np.nan if is_missing(cell) else number(cell, layout.decimal) for cell in spelt]
            if not layout.kinds[index] and None in values and not any(map(is_number, spelt)):
                continue  # Sparse text, such as marks, of which the first lines showed none.
            text += np.array([*(value is None for value in values), False])[codes]
            block.columns[index] = np.array([*values, np.nan], np.float64)[codes]
        numbers.append(block.columns[index])
    if not text.any():
        return
    drop = (text > 0) & np.logical_and.reduce([np.isnan(column) for column in numbers]) & (len(numbers) > 1)
    if last:  # A footer, such as a row of totals.
        drop |= np.logical_and.accumulate(text[::-1] > 0)[::-1] & np.isnan(numbers[0])
    block.columns = [column[~drop] for column in block.columns]
    block.repairs["Rows of text among the numbers are left out"] += int(drop.sum())
    block.repairs["Cells that are not numbers are shown as missing"] += int(text[~drop].sum())


def _blame_line(block: bytes, lines_before: int, layout: Layout) -> None:
    for line_number, line in enumerate(block.splitlines(), lines_before + 1):
        text = line.decode(errors="replace")
        if not re.match(COMMENT, text) and (count := len(split(text, layout.separator))) > layout.width:
            raise InputError(
                f"Line {line_number:,} has {count} cells, where the table has {layout.width} columns."
            )
