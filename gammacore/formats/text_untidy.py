"""Rows with quotes, comments, text or faults, parsed by pandas and repaired."""

import io
import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats import vocabulary
from gammacore.formats.clock_text import WIDEST_STAMP
from gammacore.formats.text_body import Block
from gammacore.formats.text_cells import bare, is_missing, is_number, number
from gammacore.formats.text_layout import COMMENT, SPACES, Layout

_LINE_START = r"(?:^|(?<=\r)(?!\n))"
_COMMENT_LINE = re.compile(rf"{_LINE_START}{COMMENT}[^\r\n]*(?:\r\n?|\n)?".encode(), re.MULTILINE)
_EMPTY_ROW = re.compile(
    rf'{_LINE_START}(?:""|[ ])*[,;|\t](?:""|[ ,;|\t])*(?=[\r\n]|\Z)'.encode(), re.MULTILINE
)


def parse_untidy(text: bytes, layout: Layout, last: bool) -> Block:
    if b"\0" in text:
        raise InputError("It holds binary data among its text.")
    if b"#" in text or b"%" in text or (b"/" in text and b"//" in text):
        text = _COMMENT_LINE.sub(b"", text)
    block = Block(_parse(text, layout))
    if _blank(block.columns[0]).any() and np.logical_and.reduce(list(map(_blank, block.columns))).any():
        block = Block(_parse(_EMPTY_ROW.sub(b"", text), layout))  # Rows that say "NaN" stay.
    if "stamp" not in layout.kinds and not any(map(vocabulary.names_time, layout.names)):
        # With no times to place the rows by, an empty one may have been a missing sample.
        lines = int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) + last
        block.repairs["Empty rows among the samples are skipped"] = lines - len(block.columns[0])
    _read_odd_cells(block, layout, last)
    return block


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


def _read_odd_cells(block: Block, layout: Layout, last: bool) -> None:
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
