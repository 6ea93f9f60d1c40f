"""Studies."""

from gammascope.gui.workbench import Workbench


class Studies:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench
