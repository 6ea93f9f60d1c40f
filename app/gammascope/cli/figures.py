"""A `Curve` as a PNG file, drawn as the window would draw it, but with no display."""

import sys
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QVBoxLayout, QWidget

from gammacore.atomic import replacing
from gammacore.results import Curve
from gammascope.gui.plots.canvas import Canvas
from gammascope.gui.text import PlainLabel
from gammascope.gui.theme import theme

SIZE = (900, 500)


def write_figure(path: Path, curve: Curve, title: str) -> None:
    if not QApplication.instance():  # Only on Linux does the default platform need a display.
        QApplication(["gammascope", *(["-platform", "offscreen"] if sys.platform == "linux" else [])])
    canvas = Canvas()
    canvas.draw(curve)
    # Beside the plot, since nobody can drag a picture's legend off the lines that it hides.
    legend = canvas.plot.legend
    legend.setParentItem(None)
    canvas.plot.layout.addItem(legend, 2, 3, Qt.AlignmentFlag.AlignTop)
    legend.setMaximumSize(legend.size())

    page = QWidget()
    palette = page.palette()
    palette.setColor(QPalette.ColorRole.Window, theme().background)
    page.setPalette(palette)
    heading = PlainLabel(title)
    heading.setStyleSheet("font-weight: bold")
    column = QVBoxLayout(page)
    column.addWidget(heading)
    column.addWidget(canvas.widget, stretch=1)
    column.addWidget(PlainLabel(curve.note, muted=True))
    page.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    page.resize(*SIZE)
    page.show()
    QApplication.processEvents()  # The axes make room for their labels once they have been painted.
    png = QBuffer()
    page.grab().save(png, "PNG")
    page.close()
    with replacing(path) as scratch:
        scratch.write_bytes(png.data().data())
