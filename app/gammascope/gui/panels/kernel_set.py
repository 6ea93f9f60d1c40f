"""Kernel set."""

from PySide6.QtCore import Qt

from gammascope.gui.panels.base import Panel


class KernelSetPanel(Panel):
    title = "Kernel set"
    area = Qt.DockWidgetArea.RightDockWidgetArea
