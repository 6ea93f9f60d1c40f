"""Numbers as text, many times faster than Python formats them, with bounds rounded outwards."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gammacore.compiled import compiled
from gammacore.values import Indices, Samples

DIGITS = 15
"""Significant digits: all that a spreadsheet keeps, and few enough for a float to hold them exactly."""

_WIDEST_CELL = 32
_EXACT_POWERS = 22
_POWERS = np.array([float(10**power) for power in range(200)])
_PAIRS = np.frombuffer("".join(f"{pair:02}" for pair in range(100)).encode(), np.uint8)
_ZERO, _POINT, _MINUS, _E, _NEWLINE = b"0.-e\n"
_I, _N, _F = b"inf"


def format_rows(columns: Sequence[Samples], rounding: Indices, separator: str) -> memoryview:
    """Lines of text. NaN is an empty cell. Each column is rounded down (-1), to nearest (0) or up (1)."""
    values = np.stack(columns)
    text = np.empty(values.size * _WIDEST_CELL, np.uint8)
    return text[: _fill(values, rounding, ord(separator), text)].data


def format_few_rows(columns: Sequence[Samples], separator: str) -> bytes:
    """The same, rounded to nearest, where there are too few to be worth loading Numba for."""
    line = separator.join([f"%.{DIGITS}g"] * len(columns)) + "\n"
    return (
        (line * len(columns[0]) % tuple(np.column_stack(columns).ravel().tolist()))
        .replace("nan", "")
        .encode()
    )


@compiled
def _fill(values: Samples, rounding: Indices, separator: int, text: NDArray[np.uint8]) -> int:
    at = 0
    for row in range(values.shape[1]):
        for column in range(values.shape[0]):
            value, way = values[column, row], rounding[column]
            if value < 0:
                text[at] = _MINUS
                at, value, way = at + 1, -value, -way
            if value == 0:
                text[at] = _ZERO
                at += 1
            elif value == math.inf:
                text[at], text[at + 1], text[at + 2] = _I, _N, _F
                at += 3
            elif value > 0:
                whole, places = _scaled(value, way)
                at = _put(text, at, whole, places)
            text[at] = separator
            at += 1
        text[at - 1] = _NEWLINE
    return at


@compiled
def _scaled(value: float, way: int) -> tuple[int, int]:
    """A positive value as whole / 10 ** places, with no zeros to spare at the end."""
    places = DIGITS - 1 - math.floor(math.log10(value))
    if 0 <= places <= _EXACT_POWERS:
        nearest = np.rint(value * _POWERS[places])
        # Both numbers are exact, so their quotient is the very float that the text will be read as.
        if (nearest / _POWERS[places] - value) * way < 0:
            nearest += way
    else:
        first, second = _POWERS[abs(places) // 2], _POWERS[(abs(places) + 1) // 2]
        nearest = np.rint(value * first * second if places > 0 else value / first / second) + 2 * way
    whole = int(nearest)
    if whole % 10 == 0:
        if whole % 10**8 == 0:
            whole, places = whole // 10**8, places - 8
        if whole % 10**4 == 0:
            whole, places = whole // 10**4, places - 4
        if whole % 100 == 0:
            whole, places = whole // 100, places - 2
        if whole % 10 == 0:
            whole, places = whole // 10, places - 1
    return whole, places


@compiled
def _put(text: NDArray[np.uint8], at: int, whole: int, places: int) -> int:
    """Write whole / 10 ** places, and return the position after it."""
    count = DIGITS + 1
    while whole < _POWERS[count - 1]:
        count -= 1
    # Some parsers read only 17 digits, leading zeros included, so long fractions get an exponent.
    if places > DIGITS + 1 or count - places > DIGITS:
        exponent = count - 1 - places
        at = _put_fixed(text, at, whole, count, count - 1)
        text[at], text[at + 1] = _E, _MINUS
        return _put_digits(text, at + 1 + (exponent < 0), abs(exponent), 3 if abs(exponent) > 99 else 2)
    if places < 0:
        return _put_digits(text, at, whole * int(_POWERS[-places]), count - places)
    return _put_fixed(text, at, whole, max(count, places + 1), places)


@compiled
def _put_fixed(text: NDArray[np.uint8], at: int, whole: int, count: int, places: int) -> int:
    if places == 0:
        return _put_digits(text, at, whole, count)
    end = _put_digits(text, at + 1, whole, count)
    for position in range(at, at + count - places):
        text[position] = text[position + 1]
    text[at + count - places] = _POINT
    return end


@compiled
def _put_digits(text: NDArray[np.uint8], at: int, number: int, count: int) -> int:
    rest, hundred = np.uint64(number), np.uint64(100)
    for position in range(at + count - 1, at, -2):
        pair = 2 * np.int64(rest % hundred)
        text[np.uint64(position - 1)], text[np.uint64(position)] = _PAIRS[pair], _PAIRS[pair + 1]
        rest //= hundred
    if count % 2:
        text[at] = _ZERO + np.int64(rest)
    return at + count
