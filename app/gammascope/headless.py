"""Qt for the commands that draw but show no window."""

import sys

from PySide6.QtWidgets import QApplication


def ensure_application() -> None:
    """Fonts and plots need one. Only on Linux does the default platform need a display."""
    if not QApplication.instance():
        QApplication(["gammascope", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
