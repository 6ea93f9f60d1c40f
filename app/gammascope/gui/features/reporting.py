"""Reporting."""

from gammascope.gui.workbench import Workbench


class Reporting:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
