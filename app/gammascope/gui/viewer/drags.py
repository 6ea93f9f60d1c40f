"""Mouse gestures as small objects, so that a widget only says which one begins where."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QWidget

_TREMOR_PX = 3


@dataclass(frozen=True)
class Drag:
    """Nothing happens in making one, so it can be asked for just to choose the cursor."""

    move: Callable[[QPointF], object]
    release: Callable[[], object] | None = None
    cursor: Qt.CursorShape = Qt.CursorShape.ArrowCursor
    press: Callable[[], object] | None = None
    click: Callable[[], object] | None = None
    """In place of `move` and `release`, if the pointer stayed still."""


class Draggable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self._drag: Drag | None = None
        self._pressed_at: QPointF | None = None

    def drag_at(self, point: QPointF) -> Drag | None:
        raise NotImplementedError

    def hover(self, point: QPointF) -> None:
        """The pointer moved with no button down."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag, self._pressed_at = self.drag_at(event.position()), event.position()
            if self._drag and self._drag.press:
                self._drag.press()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position()
        if not self._drag:
            drag = self.drag_at(point)
            self.setCursor(drag.cursor if drag else Qt.CursorShape.ArrowCursor)
            self.hover(point)
        elif self._pressed_at is None or (point - self._pressed_at).manhattanLength() > _TREMOR_PX:
            self._pressed_at = None
            self._drag.move(point)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (drag := self._drag):
            self._drag = None
            if finish := drag.release if self._pressed_at is None else drag.click:
                finish()
