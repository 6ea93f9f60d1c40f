"""Dates and clock times written as text, as seconds.

Cells that differ only in their digits share a shape. Each shape is matched once, and its digits are then read
as columns of bytes, so that millions of rows take seconds.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from gammacore.errors import InputError
from gammacore.formats.columns import Cells
from gammacore.formats.options import Ambiguous, ReadOptions
from gammacore.parallel import parallel_map, spans
from gammacore.values import Samples

DAY_S = 86400

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}"
    rf"|\d{{1,2}}(?:st|nd|rd|th|\.)?[- /]?{_MONTH}[- /,]*\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}}"
    r"|\d{8}(?=[t ]\d)"
)
STAMP = re.compile(
    rf"[\s'\[]*(?=\w)(?:[a-z]{{3,9}},? (?=\w+[ ,-]))??(?P<date>{_DATE})?[t_,\s]*"
    r"(?:(?:(?P<hour>\d{1,4}):)?(?P<minute>\d{1,4}):(?P<second>\d\d?)(?:[.,:](?P<fraction>\d{1,12}))?"
    r"\s*(?P<half>[ap]\.?m\.?)?\s*(?:z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<zone_h>\d\d):?(?P<zone_min>\d\d)?)?)?"
    rf"(?:\s(?P<later_date>{_DATE}))?[\s'\]]*(?<=[\w.\s'\]])",
    re.IGNORECASE,
)
WIDEST_STAMP = 48
_MAX_SHAPES = 200
_BLOCK_ROWS = 1 << 15


@dataclass(frozen=True)
class Stamps:
    seconds: Samples
    """From the midnight before the first. NaN where a cell is no time."""
    clock_s: float | None
    """The first one's time of day, where they are times of day."""
    dated: bool
    timed: bool


def is_stamp(text: str) -> bool:
    match = len(text) <= WIDEST_STAMP and STAMP.fullmatch(text)
    return bool(match and (match["date"] or match["second"]))


def read_stamps(cells: Cells, name: str, options: ReadOptions) -> Stamps:
    seconds, zones_s = np.full(len(cells), np.nan), np.zeros(len(cells))
    date_numbers = np.full(len(cells), -1, np.int32)
    dates: dict[bytes, int] = {}
    numbering = Lock()

    def read_block(span: tuple[int, int]) -> list[re.Match[str]]:
        groups = _by_shape(cells[slice(*span)])
        for within, letters, match in groups:
            rows = slice(*span) if len(within) == span[1] - span[0] else within + span[0]
            seconds[rows], zones_s[rows] = _seconds(letters, match, name, options)
            if group := next((group for group in ("date", "later_date") if match[group]), None):
                date = letters[slice(*match.span(group))]
                firsts = np.flatnonzero(np.append(True, (date[:, 1:] != date[:, :-1]).any(axis=0)))
                with numbering:
                    numbers = [
                        dates.setdefault(text, len(dates)) for text in _strings(date[:, firsts]).tolist()
                    ]
                date_numbers[rows] = np.repeat(numbers, np.diff(firsts, append=len(within)))
        return [match for _, _, match in groups]

    matches = list(chain.from_iterable(parallel_map(read_block, spans(0, len(cells), _BLOCK_ROWS))))
    timed = any(match["second"] for match in matches)
    hours = any(match["hour"] or match["half"] or (match["date"] and match["second"]) for match in matches)
    present = np.flatnonzero(~np.isnan(seconds))
    clock_s = float(seconds[present[0]]) if hours and len(present) else None
    seconds -= zones_s
    if dates:
        changes = date_numbers[np.append(True, date_numbers[1:] != date_numbers[:-1])]
        in_order = list(dict.fromkeys(changes[changes >= 0].tolist()))
        days = np.full(len(dates) + 1, np.nan)
        texts_in_order = [text.decode() for text in np.array(list(dates))[in_order].tolist()]
        days[in_order] = _days(texts_in_order, timed, name, options)
        seconds += days[date_numbers] * DAY_S
    else:
        cycle_s = DAY_S if hours or options.time_unit == "min" else 3600
        seconds[present[1:]] += np.cumsum(np.diff(seconds[present]) < -cycle_s / 2) * cycle_s
    return Stamps(seconds, clock_s if clock_s or dates else None, bool(dates), timed)


def _by_shape(cells: NDArray[np.bytes_]) -> list[tuple[NDArray[np.intp], NDArray[np.uint8], re.Match[str]]]:
    """The rows of each shape, and their bytes, in which a cell is a column."""
    letters = cells.view(np.uint8).reshape(len(cells), -1).T.copy()
    letters = letters[: np.flatnonzero(letters.any(axis=1)).max(initial=0) + 1]
    if letters.max() > 127:
        letters[letters > 127] = ord(" ")  # Some systems put a narrow space before AM.
    digits = letters - np.uint8(ord("0"))
    shapes = letters - digits * (digits < 10)
    groups, pending = [], np.arange(len(cells))
    for _ in range(_MAX_SHAPES):
        alike, shape = (shapes == shapes[:, :1]).all(axis=0), _strings(shapes[:, :1])[0].decode()
        if is_stamp(shape) and (match := STAMP.fullmatch(shape)):
            groups.append((pending[alike], letters if alike.all() else letters[:, alike], match))
        if alike.all():
            break
        pending, shapes, letters = pending[~alike], shapes[:, ~alike], letters[:, ~alike]
    return groups


def _strings(letters: NDArray[np.uint8]) -> NDArray[np.bytes_]:
    return np.ascontiguousarray(letters.T).view(f"S{len(letters)}")[:, 0]


def _seconds(
    letters: NDArray[np.uint8], match: re.Match[str], name: str, options: ReadOptions
) -> tuple[Samples, Samples]:
    """The times of day of cells of one shape, and their zones' offsets."""

    def field(group: str) -> Samples:
        value = np.zeros(letters.shape[1] if match[group] else 1)
        for place in range(*match.span(group)):
            value *= 10
            value += letters[place] - ord("0")
        return value

    hour, minute, second = field("hour"), field("minute"), field("second")
    if match["second"] and not match["hour"] and not match["fraction"]:
        if not (match["date"] or match["half"] or options.time_unit or options.fs):
            raise Ambiguous(
                f"Times such as {_strings(letters)[0].decode()} in {name!r} may be minutes and seconds, "
                "or hours and minutes. Give the unit of their last part.",
                "time_unit",
                {"s": "Minutes and seconds", "min": "Hours and minutes"},
            )
        if match["date"] or match["half"] or options.time_unit == "min":
            hour, minute, second = minute, second, hour
    if match["half"]:
        hour = hour % 12 + (12 if match["half"][0] in "pP" else 0)
    fraction = field("fraction") / 10 ** len(match["fraction"] or "")
    zone_s = (field("zone_h") * 3600 + field("zone_min") * 60) * (-1 if match["sign"] == "-" else 1)
    return hour * 3600 + minute * 60 + second + fraction, zone_s


def _days(texts: list[str], timed: bool, name: str, options: ReadOptions) -> Samples:
    """Each date in days after the first."""
    if all(re.fullmatch(r"\d{4}-\d\d-\d\d", text) for text in texts):  # The usual form needs no pandas.
        with suppress(ValueError):
            return np.asarray(np.array(texts, "datetime64[D]") - np.datetime64(texts[0]), np.float64)
    import pandas as pd

    readings = {}
    for order in [options.date_order] if options.date_order else ["dmy", "mdy"]:
        dates = pd.to_datetime([_spelt_out(text, order) for text in texts], format="mixed", errors="coerce")
        if not dates.hasnans:
            readings[order] = np.asarray((dates - dates[0]).days, np.float64)
    if not readings:
        raise InputError(f"The dates in {name!r} are not all real dates in one order of day and month.")
    first, *others = readings.values()
    if not others or np.array_equal(first, others[0]):
        return first
    # A recording that runs past midnight goes on the next day, not the next month.
    if timed and (daily := [days for days in readings.values() if (np.diff(days) == 1).all()]):
        return daily[0]
    raise Ambiguous(
        f"The dates in {name!r} may have the day or the month first. Give the order.", "date_order"
    )


def _spelt_out(text: str, order: str) -> str:
    """A date of numbers as year-month-day, which is read one way only."""
    if not (match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)[-/.](\d+)", text)):
        return text
    day, month = (match[1], match[3]) if order == "dmy" or match[2] == "." else (match[3], match[1])
    return f"{match[4] if len(match[4]) == 4 else '20' + match[4]}-{month:0>2}-{day:0>2}"
