"""Parsing the rows of a text table, a block on each core."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats.text_layout import COMMENT, Layout, split
from gammacore.formats.text_plain import parse_few_plain, parse_plain
from gammacore.parallel import parallel_map
from gammacore.progress import Progress

BLOCK_BYTES = 2 << 20
FEW_BYTES = 8 << 20


@dataclass
class Block:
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

    def parse(span: tuple[int, int]) -> Block:
        text = read(span[0], span[1] - span[0])
        try:
            return _parse_block(text, layout, last=span[1] == size, few=size <= FEW_BYTES)
        except UnicodeDecodeError:
            raise
        except ValueError:  # As pandas' ParserError is.
            _blame_line(text, len(read(0, span[0]).splitlines()), layout)
            raise

    blocks = parallel_map(parse, list(pairwise([*edges, size])), progress)
    repairs = sum((block.repairs for block in blocks), Counter())
    columns = [Joined([block.columns[index] for block in blocks]) for index in range(layout.width)]
    return columns, [f"{what}: {count:,}." for what, count in repairs.items()]


def _parse_block(text: bytes, layout: Layout, *, last: bool, few: bool) -> Block:
    text, cut = _whole_rows(text.rstrip(b"\0\x1a"), layout) if last else (text, False)
    if columns := (parse_few_plain if few else parse_plain)(text, layout):
        block = Block(columns)
    else:
        from gammacore.formats.text_untidy import parse_untidy

        block = parse_untidy(text, layout, last)
    block.repairs["The file ends in the middle of a row. Rows left out"] = cut
    return block


def _whole_rows(text: bytes, layout: Layout) -> tuple[bytes, bool]:
    """The end of a file, less a last line that was never finished, and whether there was one."""
    if text.endswith((b"\r", b"\n")):
        return text.rstrip(b"\r\n"), False
    *earlier, last = text[-(1 << 16) :].splitlines()[-2:] or [b""]
    if earlier and last.strip():
        before, cells = (split(line.decode(errors="replace"), layout.separator) for line in (*earlier, last))
        if len(cells) < len(before):
            return text.removesuffix(last).rstrip(b"\r\n"), True
    return text, False


def _blame_line(block: bytes, lines_before: int, layout: Layout) -> None:
    for line_number, line in enumerate(block.splitlines(), lines_before + 1):
        text = line.decode(errors="replace")
        if not re.match(COMMENT, text) and (count := len(split(text, layout.separator))) > layout.width:
            raise InputError(
                f"Line {line_number:,} has {count} cells, where the table has {layout.width} columns."
            )
