"""Opening and saving projects."""

from pathlib import Path

from gammascope.gui.workbench import Workbench


class Saving:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    def open(self, path: Path) -> None:
        """Open a project in place of the present one."""

    def may_close(self) -> bool:
        """Whether the window may close now."""
        return True

    def closed(self) -> None:
        """The window has closed and its jobs have ended."""

    def offer_recovery(self) -> None:
        """Called once the window is first shown."""
