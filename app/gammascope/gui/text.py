"""Showing users' text as text, and numbers and times as people read them."""

import html
import math
import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from gammacore.errors import InputError


class PlainLabel(QLabel):
    """A wrapping label that never interprets its text as HTML."""

    def __init__(self, text: str = "", *, muted: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setText(text)
        if muted:
            self.setForegroundRole(self.palette().ColorRole.PlaceholderText)


def menu_text(text: str) -> str:
    """For menus, buttons and tabs, where & makes a mnemonic."""
    return text.replace("&", "&&")


def rich_text(text: str) -> str:
    """For tooltips and pyqtgraph, which parse HTML."""
    return f"<span>{html.escape(text)}</span>".replace("\n", "<br>")


def number_text(value: float, digits: int = 4) -> str:
    if math.isnan(value):
        return "–"
    whole = float(value).is_integer() or abs(value) >= 10**digits
    return (f"{value:.0f}" if whole and abs(value) < 1e10 else f"{value:.{digits}g}").replace("-", "−")


def time_text(time_s: float, decimals: int = 0, clock_s: float | None = None) -> str:
    """Elapsed time as 1:05 or 2:01:05.250; given the clock at the start, the time of day."""
    scale = 10**decimals
    seconds, fraction = divmod(round((time_s + (clock_s or 0.0)) * scale), scale)
    sign, (minutes, seconds) = "−" * (seconds < 0), divmod(abs(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if clock_s is not None:
        text = f"{hours % 24:02}:{minutes:02}:{seconds:02}"
    else:
        text = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return f"{sign}{text}.{fraction:0{decimals}}" if decimals else sign + text


def parse_time(text: str, clock_s: float | None = None) -> float:
    """Seconds from the start, given 90, 1:30 or 0:01:30. With a clock, 14:30 is a time of day."""
    if not re.fullmatch(r"(\d+:){0,2}\d+([.,]\d*)?", text := text.strip()):
        raise InputError(f"{text!r} is not a time. Write seconds (90), 1:30 or 0:01:30.")
    parts = [float(part) for part in text.replace(",", ".").split(":")]
    if clock_s is not None and len(parts) > 1:
        return (sum(part * unit for part, unit in zip(parts, (3600, 60, 1), strict=False)) - clock_s) % 86400
    return sum(part * unit for part, unit in zip(reversed(parts), (1, 60, 3600), strict=False))
