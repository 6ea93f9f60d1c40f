"""Answering the window's modal questions."""

from contextlib import contextmanager

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from driving import click


@contextmanager
def answering(*answers):
    """Click these buttons in turn, and expect no other question. Yields the questions."""
    questions = []

    def look():
        if isinstance(box := QApplication.activeModalWidget(), QMessageBox):
            wanted = answers[len(questions) :][:1]
            questions.append(box.text())
            click(next((button for button in box.buttons() if button.text() in wanted), box.escapeButton()))

    timer = QTimer(interval=5)
    timer.timeout.connect(look)
    timer.start()
    try:
        yield questions
    finally:
        timer.stop()
    assert len(questions) == len(answers), questions
