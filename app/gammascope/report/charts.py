"""Curves on paper."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor

from gammacore.results import Curve, HeatMap, Line, Ribbon
from gammacore.values import Samples
from gammascope.report.sheet import CENTRE, COLOURS, GREY, INK, RIGHT, RULE, WIDTH_MM, Sheet

_HEIGHT_MM = 52.0
_ACROSS = 3
_PANELS_ACROSS, _PANEL_HEIGHT_MM = 6, 36.0
_MOST_IN_LEGEND = 8


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    log: bool

    @classmethod
    def around(cls, arrays: Sequence[Samples], log: bool) -> Self:
        values = _scaled(np.concatenate([np.empty(0), *arrays]), log)
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        margin = 0.04 * (high - low) or 0.5
        return cls(low - margin, high + margin, log)

    def share(self, values: Samples) -> Samples:
        return (_scaled(values, self.log) - self.low) / (self.high - self.low)

    def ticks(self) -> Samples:
        rough = (self.high - self.low) / 5
        power = 10 ** np.floor(np.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        step = max(step, 1) if self.log and self.high - self.low > 1 else step
        ticks = step * np.arange(np.ceil(self.low / step), np.floor(self.high / step) + 1)
        return np.asarray(10**ticks if self.log else ticks)


def print_curves(sheet: Sheet, curves: Sequence[Curve]) -> None:
    """Side by side. A curve with many ribbons, which would hide each other, gets a panel for each."""
    crowded = [curve for curve in curves if len(_ribbon_names(curve)) > 3]
    for curve in crowded:
        sheet.heading(curve.name, 9, _PANEL_HEIGHT_MM + 8)
        sheet.paragraph(f"{curve.y_label} against {curve.x_label}. {curve.note}", 7, GREY)
        names = _ribbon_names(curve)
        panels = [
            curve.replace(
                name=name, series=tuple(s for s in curve.series if s.name == name or s.name not in names)
            )
            for name in names
        ]
        for panel, box in zip(
            panels, _boxes(sheet, len(panels), _PANELS_ACROSS, _PANEL_HEIGHT_MM), strict=True
        ):
            _plot(sheet, panel, box.adjusted(9, 4, -1, -5), curve)
    plain = [curve for curve in curves if len(_ribbon_names(curve)) <= 3]
    for curve, box in zip(plain, _boxes(sheet, len(plain), _ACROSS, _HEIGHT_MM + 14), strict=True):
        area = QRectF(box.left() + 12, box.top() + 10, box.width() - 16, _HEIGHT_MM - 14)
        sheet.text(box.adjusted(0, 6, 0, 0), curve.y_label, 6, GREY)
        _plot(sheet, curve, area, curve, title=box.adjusted(0, 2, 0, 0))
        sheet.text(
            QRectF(area.left(), area.bottom() + 3.2, area.width(), 3), curve.x_label, 6, GREY, align=CENTRE
        )
        _legend(sheet, curve, QRectF(box.left(), area.bottom() + 6.5, box.width() - 4, 10))


def _ribbon_names(curve: Curve) -> list[str]:
    return [series.name for series in curve.series if isinstance(series, Ribbon)]


def _boxes(sheet: Sheet, count: int, across: int, height_mm: float) -> Iterator[QRectF]:
    for first in range(0, count, across):
        sheet.need(height_mm)
        for place in range(min(across, count - first)):
            yield QRectF(place * WIDTH_MM / across, sheet.y, WIDTH_MM / across, height_mm)
        sheet.y += height_mm


def _colours(curve: Curve) -> dict[str, str]:
    """Series with one name have one colour. Faint and dashed lines are context, and stay grey."""
    names = dict.fromkeys(s.name for s in curve.series if not _is_context(s))
    return {name: COLOURS[index % len(COLOURS)] for index, name in enumerate(names)}


def _is_context(series: Line | Ribbon | HeatMap) -> bool:
    return isinstance(series, Line) and (series.style == "faint" or np.ptp(series.x) == 0)


def _plot(sheet: Sheet, curve: Curve, area: QRectF, scale_of: Curve, title: QRectF | None = None) -> None:
    heights = [[s.lower, s.upper] if isinstance(s, Ribbon) else [s.y] for s in scale_of.series]
    across = _Axis.around([series.x for series in scale_of.series], curve.log_x)
    up = _Axis.around([values for pair in heights for values in pair], curve.log_y)

    def x(values: Samples) -> Samples:
        return area.left() + area.width() * across.share(values)

    def y(values: Samples) -> Samples:
        return area.bottom() - area.height() * up.share(values)

    sheet.text(title or area.translated(0, -3.5), curve.name, 8 if title else 7, bold=True)
    for tick, at in zip(across.ticks(), x(across.ticks()), strict=True):
        sheet.line([at, at], [area.top(), area.bottom()], RULE, 0.1)
        sheet.text(QRectF(at - 8, area.bottom() + 0.4, 16, 3), f"{tick:z.5g}", 6, GREY, align=CENTRE)
    for tick, at in zip(up.ticks(), y(up.ticks()), strict=True):
        sheet.line([area.left(), area.right()], [at, at], RULE, 0.1)
        sheet.text(QRectF(area.left() - 14, at - 1.2, 13.2, 3), f"{tick:z.4g}", 6, GREY, align=RIGHT)
    colours = _colours(curve)
    with sheet.clipped(area):
        for series in curve.series:
            colour = GREY if _is_context(series) else colours[series.name]
            match series:
                case Ribbon():
                    sheet.band(x(series.x), y(series.lower), y(series.upper), colour)
                case HeatMap():
                    _heat_map(sheet, x(series.x), y(series.y), series.z)
                case Line(style="dots"):
                    sheet.dots(x(series.x), y(series.y), colour)
                case Line(style="bars"):
                    ground = area.bottom() if curve.log_y else y(np.zeros(1))[0]
                    width = min(0.7 * area.width() / max(len(series.x), 1), 2)
                    for at, top in zip(x(series.x), y(series.y), strict=True):
                        sheet.fill(QRectF(at - width / 2, top, width, ground - top).normalized(), colour)
                case Line():
                    thin = _is_context(series)
                    sheet.line(
                        x(series.x), y(series.y), colour, 0.12 if thin else 0.25, series.style == "dashed"
                    )


def _heat_map(sheet: Sheet, x: Samples, y: Samples, z: Samples) -> None:
    """Darker is lower. Shades follow rank, so that one huge value does not flatten the rest."""
    tried = np.sort(z[np.isfinite(z)])
    widths, heights = (np.abs(np.gradient(at)) if len(at) > 1 else [5.0] for at in (x, y))
    for i, j in np.argwhere(np.isfinite(z)):
        shade = QColor(COLOURS[0])
        shade.setAlphaF(1 - 0.9 * int(np.searchsorted(tried, z[i, j])) / len(tried))
        sheet.fill(QRectF(x[i] - widths[i] / 2, y[j] - heights[j] / 2, widths[i], heights[j]), shade)


def _legend(sheet: Sheet, curve: Curve, box: QRectF) -> None:
    x, y = box.left(), box.top()
    for name, colour in list(_colours(curve).items())[:_MOST_IN_LEGEND]:
        width = min(sheet.text_width(name, 6) + 6, box.width())
        if x + width > box.right():
            x, y = box.left(), y + 2.8
        sheet.fill(QRectF(x, y + 0.7, 3, 1.2), colour)
        sheet.text(QRectF(x + 3.8, y, width - 3.8, 2), name, 6, INK)
        x += width
    sheet.text(QRectF(box.left(), y + 2.8, box.width(), box.bottom() - y - 1), curve.note, 6, GREY)


def _scaled(values: Samples, log: bool) -> Samples:
    return np.log10(np.where(values > 0, values, np.nan)) if log else values
