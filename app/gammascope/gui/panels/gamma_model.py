"""Gamma model."""

from PySide6.QtCore import Qt

from gammascope.gui.panels.base import Panel


class GammaModelPanel(Panel):
    title = "Gamma model"
    area = Qt.DockWidgetArea.RightDockWidgetArea
