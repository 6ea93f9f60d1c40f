"""Signals on ECG paper, at true scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from PySide6.QtCore import QRectF

from gammacore.domains import Interval
from gammacore.ecg.leads import STANDARD_LEADS, standard_lead
from gammacore.events import Events
from gammacore.progress import Progress
from gammacore.values import Samples
from gammascope.report.lanes import Lane, Stroke, extent
from gammascope.report.settings import TRACE_MM
from gammascope.report.sheet import CENTRE, GREY, RULE, WIDTH_MM, Sheet

Time = TypeVar("Time", float, Samples)

PULSE_MM = WIDTH_MM - TRACE_MM
"""The room at the left of a strip for the calibration pulse."""

_SQUARE_MM = 5.0
_FITTED_MM = 25.0
_AXIS_MM = 5.0
_FINE, _BOLD = "#f6d5d5", "#e9a3a3"


@dataclass(frozen=True)
class _Piece:
    """A lane's strokes over part of a row."""

    lane: Lane
    start_s: float
    strokes: list[Stroke]


@dataclass(frozen=True)
class Strips:
    sheet: Sheet
    speed_mm_s: float
    gain_mm_mv: float
    events: Sequence[Events]

    @property
    def row_s(self) -> float:
        return TRACE_MM / self.speed_mm_s

    def stacked(self, lanes: Sequence[Lane], range_s: Interval, progress: Progress) -> None:
        """Each lane in full, continued on further rows where the range is longer than one."""
        starts = np.arange(range_s[0], range_s[1] - 1e-6 * self.row_s, self.row_s).tolist()
        for start_s, part in progress.each(starts, "Drawing strips"):
            row_s = (start_s, min(start_s + self.row_s, range_s[1]))
            for lane, step in part.each(lanes):
                self._row([_Piece(lane, start_s, lane.strokes(row_s, step))], row_s, lane is lanes[0])
            self._time_axis(start_s)

    def twelve_lead(self, leads: dict[str, Lane], range_s: Interval, progress: Progress) -> None:
        """Three rows of four leads, each a quarter of the time, over a rhythm strip of lead II."""
        edges = np.minimum(range_s[0] + np.linspace(0, self.row_s, 5), range_s[1]).tolist()
        rows = [STANDARD_LEADS[row::3] for row in range(3)] + [("II",)]
        for names, part in progress.each(rows, "Drawing strips"):
            times = edges[:: 4 // len(names)]
            pieces = [
                _Piece(leads[name], start_s, leads[name].strokes((start_s, stop_s), part))
                for name, start_s, stop_s in zip(names, times, times[1:], strict=False)
            ]
            self._row(pieces, (edges[0], edges[-1]), names is rows[-1])
        self._time_axis(range_s[0])

    def _row(self, pieces: Sequence[_Piece], row_s: Interval, with_shared_events: bool) -> None:
        sheet = self.sheet
        extents = [extent(piece.strokes) for piece in pieces]
        scales = [(piece.lane.millivolts_per_unit or 0) * self.gain_mm_mv for piece in pieces]
        if all(scales):
            # Each lead rests on one line, whatever its offset, and the row is as tall as its waves need.
            levels = [_resting_level(piece.strokes) for piece in pieces]
            reach_mm = (np.array(extents) - np.array(levels)[:, None]) * np.array(scales)[:, None]
            most_mm = (sheet.bottom - sheet.top - _AXIS_MM) / 2 // _SQUARE_MM * _SQUARE_MM
            above, below = (
                min(math.ceil(room / _SQUARE_MM) * _SQUARE_MM, most_mm)
                for room in (max(reach_mm.max(), self.gain_mm_mv) + 3, 0.5 - reach_mm.min())
            )
            captions = [""] * len(pieces)
            if reach_mm.max() > above or -reach_mm.min() > below:
                captions[0] = "cut off: lower the gain to see it all"
        else:
            ((low, high),) = extents
            levels, scales = [low], [(_FITTED_MM - 7) / (high - low or 1)]
            above, below = _FITTED_MM - 2, 2.0
            captions = [f"{low:.4g} to {high:.4g} {pieces[0].lane.signal.unit}"]
        if not sheet.fits(above + below + _AXIS_MM) and not with_shared_events:
            self._time_axis(row_s[0])
        sheet.need(above + below + _AXIS_MM)
        box = QRectF(0, sheet.y, WIDTH_MM, above + below)
        rest = box.top() + above
        self._paper(box, rest, ecg=pieces[0].lane.millivolts_per_unit is not None)
        for piece, level, scale, caption in zip(pieces, levels, scales, captions, strict=True):
            left = self._x(piece.start_s, row_s[0])
            if not any(np.isfinite(stroke.lower).any() for stroke in piece.strokes):
                caption = "no signal"
            label = QRectF(left + 1 if left > PULSE_MM else 1, box.top() + 0.2, WIDTH_MM, 3)
            sheet.text(label, piece.lane.name, 8, bold=True)
            sheet.text(
                label.translated(sheet.text_width(piece.lane.name, 8, True) + 2, 0.4), caption, 7, GREY
            )
            if left > PULSE_MM:
                sheet.line([left, left], [rest - 3, rest + 3], GREY)
            with sheet.clipped(box):
                for stroke in piece.strokes:
                    lower, upper = (rest - (bound - level) * scale for bound in (stroke.lower, stroke.upper))
                    x = self._x(stroke.time_s, row_s[0])
                    if stroke.style == "band":
                        sheet.band(x, lower, upper, stroke.colour)
                    elif stroke.style == "line":
                        sheet.line(x, lower, stroke.colour, 0.18)
                    else:
                        sheet.dots(x, lower, stroke.colour)
        if len(pieces) == 1:
            channels = (pieces[0].lane.name, "") if with_shared_events else (pieces[0].lane.name,)
            self._events([track for track in self.events if track.channel in channels], box, row_s)
        sheet.y = box.bottom()

    def _paper(self, box: QRectF, rest: float, ecg: bool) -> None:
        if not ecg:
            self.sheet.line([0, WIDTH_MM], [box.bottom()] * 2, RULE)
            return
        self.sheet.rulings(box, 1, _FINE, 0.08)
        self.sheet.rulings(box, _SQUARE_MM, _BOLD, 0.16)
        with self.sheet.clipped(box):
            top = rest - self.gain_mm_mv
            self.sheet.line([1, 2.5, 2.5, 7.5, 7.5, 9], [rest, rest, top, top, rest, rest], width_mm=0.18)

    def _events(self, tracks: Sequence[Events], box: QRectF, row_s: Interval) -> None:
        found = sorted(track[int(index)] for track in tracks for index in track.overlapping(*row_s))
        free = 0.0
        for event in found:
            x, end = (self._x(np.clip(event.onset_s + t, *row_s), row_s[0]) for t in (0, event.duration_s))
            if x < free:
                continue
            label = f"{event.label} {event.note}"[:40].strip()
            self.sheet.line([x, x, end], [box.bottom() - 2.6, *[box.bottom() - 0.3] * 2], GREY)
            self.sheet.text(QRectF(x + 0.4, box.bottom() - 3, WIDTH_MM, 2), label, 6, GREY)
            free = x + self.sheet.text_width(label, 6) + 0.6

    def _time_axis(self, start_s: float) -> None:
        places = max(0, math.ceil(-math.log10(self.row_s / 10))) + 2
        for x in np.linspace(PULSE_MM, WIDTH_MM, 11)[:-1]:
            time_s = round(start_s + (x - PULSE_MM) / self.speed_mm_s, places)
            self.sheet.line([x, x], [self.sheet.y, self.sheet.y + 0.8], GREY)
            self.sheet.text(
                QRectF(x - 12, self.sheet.y + 0.8, 24, 3), f"{time_s:.10g} s", 6, GREY, align=CENTRE
            )
        self.sheet.y += _AXIS_MM

    def _x(self, time_s: Time, row_start_s: float) -> Time:
        return PULSE_MM + (time_s - row_start_s) * self.speed_mm_s


def standard_twelve(lanes: Sequence[Lane]) -> dict[str, Lane] | None:
    leads = {standard_lead(lane.name) or "": lane for lane in reversed(lanes) if lane.millivolts_per_unit}
    return leads if set(leads) >= set(STANDARD_LEADS) else None


def _resting_level(strokes: Sequence[Stroke]) -> float:
    values = np.concatenate([stroke.lower for stroke in strokes])
    return float(np.nanmedian(values)) if np.isfinite(values).any() else 0.0
