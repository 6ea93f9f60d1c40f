"""Rows that hold nothing but plain numbers and time stamps, as most do, parsed without pandas."""

import io
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gammacore.compiled import compiled
from gammacore.formats.clock_text import WIDEST_STAMP
from gammacore.formats.text_layout import SPACES, Layout
from gammacore.values import Samples

_POWERS = np.array([float(10**power) for power in range(23)])
_FIVES = np.array([5**power for power in range(23)], np.uint64)
_EXACT = np.uint64(2**53)
"""A float holds whole numbers up to this, and those powers, exactly. Their quotient is correctly rounded."""
_TEN, _FULL = np.uint64(10), np.uint64(10**18)
_ZERO, _NINE, _PLUS, _MINUS, _SPACE, _SLASH, _LOWER_E, _UPPER_E, _RETURN, _NEWLINE = b"09+- /eE\r\n"
_QUOTE, _PERCENT = b'"%'
_ONE = np.uint64(1)
"""Positions are unsigned, which spares the loop a test for a negative index at every byte."""


def parse_few_plain(text: bytes, layout: Layout) -> list[NDArray[Any]] | None:
    """As `parse_plain`, by NumPy, where there are too few rows to be worth loading Numba for."""
    if "text" in layout.kinds or layout.decimal != "." or not text.isascii() or not text.strip():
        return None
    if any(mark in text for mark in (b'"', b"#", b"%", b"\0")) or (b"/" in text and b"//" in text):
        return None
    types = [("", f"S{WIDEST_STAMP + 1}" if kind == "stamp" else "f8") for kind in layout.kinds]
    separator = None if layout.separator == SPACES else layout.separator
    try:
        table = np.loadtxt(io.StringIO(text.decode()), types, comments=None, delimiter=separator, ndmin=1)
    except ValueError:
        return None
    columns = [table[name].copy() for name in table.dtype.names or ()]
    rounded = any(each.dtype.kind == "f" and (np.abs(each) >= _EXACT).any() for each in columns)
    return None if rounded or len(table) != text.count(b"\n") + (text[-1] != _NEWLINE) else columns


def parse_plain(text: bytes, layout: Layout) -> list[NDArray[Any]] | None:
    """The columns, or None if any row is less than plain or any number has too many digits."""
    if "text" in layout.kinds or layout.separator == layout.decimal:
        return None
    letters = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    n_rows = np.count_nonzero(letters == _NEWLINE)
    if n_rows * layout.width > len(letters):
        return None
    stamped = np.array([kind == "stamp" for kind in layout.kinds])
    numbers = np.empty((np.count_nonzero(~stamped), n_rows))
    room = min(text.find(b"\n") + 10, WIDEST_STAMP)  # The first stamp may lack its fraction of a second.
    stamps = np.zeros((np.count_nonzero(stamped), n_rows, room), np.uint8)
    if not _fill(letters, ord(layout.separator), ord(layout.decimal), stamped, numbers, stamps):
        return None
    of_numbers, of_stamps = iter(numbers), iter(stamps.view(f"S{room}")[..., 0])
    return [next(of_stamps if is_stamp else of_numbers) for is_stamp in stamped]


@compiled
def _fill(
    text: NDArray[np.uint8],
    separator: int,
    decimal: int,
    stamped: NDArray[np.bool_],
    numbers: Samples,
    stamps: NDArray[np.uint8],
) -> bool:
    """Every scan stops at a newline, and the text ends in one."""
    at = np.uint64(0)
    for row in range(numbers.shape[1]):
        n_stamps = 0
        for column in range(len(stamped)):
            while text[at] == _SPACE:
                at += _ONE
            start = at
            if stamped[column]:
                if _QUOTE <= text[at] <= _PERCENT or text[at] == _SLASH:
                    return False  # It is quoted, or a comment.
                while text[at] != separator and text[at] >= _SPACE:
                    if at - start == stamps.shape[2]:
                        return False
                    stamps[n_stamps, row, at - start] = text[at]
                    at += _ONE
                n_stamps += 1
            else:
                negative = text[at] == _MINUS
                at += np.uint64(negative | (text[at] == _PLUS))
                whole, digits, point = np.uint64(0), 0, -1
                while whole < _FULL:
                    if _ZERO <= text[at] <= _NINE:
                        whole, digits = whole * _TEN + np.uint64(text[at] - _ZERO), digits + 1
                    elif text[at] == decimal and point < 0:
                        point = digits
                    else:
                        break
                    at += _ONE
                places = digits - point if point >= 0 else 0
                if text[at] == _LOWER_E or text[at] == _UPPER_E:
                    at += _ONE
                    sign, exponent = -1 if text[at] == _MINUS else 1, 0
                    at += np.uint64(text[at] == _MINUS or text[at] == _PLUS)
                    if not _ZERO <= text[at] <= _NINE:
                        return False
                    while _ZERO <= text[at] <= _NINE and exponent < 1000:
                        exponent = exponent * 10 + (text[at] - _ZERO)
                        at += _ONE
                    places -= sign * exponent
                value = _rounded(whole, places)
                if math.isnan(value) or (at > start and not digits):
                    return False
                numbers[column - n_stamps, row] = (-value if negative else value) if digits else np.nan
            if column == 0 and at == start:
                return False  # The row may be wholly empty.
            if column == len(stamped) - 1:
                at += np.uint64(text[at] == _RETURN)
            if text[at] != (_NEWLINE if column == len(stamped) - 1 else separator):
                return False
            at += _ONE
    return True


@compiled
def _rounded(whole: np.uint64, places: int) -> float:
    """The float nearest whole / 10 ** places, or NaN where that takes longer arithmetic."""
    if abs(places) >= len(_POWERS):
        return math.nan
    if whole <= _EXACT:
        return float(whole / _POWERS[places] if places >= 0 else whole * _POWERS[-places])
    fraction, exponent = math.frexp(whole / _FIVES[max(places, 0)])
    if exponent > 53 or places <= 0:
        return math.nan  # Such as nanoseconds since 1970, which have to stay whole numbers.
    # The estimate is a unit or so out. Its remainder is small, and so is right though both terms overflow.
    estimate = fraction * 2.0**53
    remainder = np.int64((whole << np.uint64(53 - exponent)) - np.uint64(estimate) * _FIVES[places])
    return math.ldexp(estimate + remainder / _FIVES[places], exponent - 53 - places)
