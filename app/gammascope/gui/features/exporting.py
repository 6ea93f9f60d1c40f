"""Exporting."""

from gammascope.gui.workbench import Workbench


class Exporting:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
