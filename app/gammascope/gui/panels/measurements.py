"""Measurements."""

from PySide6.QtCore import Qt

from gammascope.gui.panels.base import Panel


class MeasurementsPanel(Panel):
    title = "Measurements"
    area = Qt.DockWidgetArea.BottomDockWidgetArea
