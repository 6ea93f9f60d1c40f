"""Reading a recording into the project."""

from pathlib import Path

from gammacore.formats import open_record
from gammacore.project.model import Recording
from gammascope.gui.workbench import Workbench


class Importing:
    def __init__(self, bench: Workbench) -> None:
        self.bench = bench

    def open(self, path: Path) -> None:
        self.bench.jobs.start(
            f"open {path}",
            f"Opening {path.name}",
            lambda progress: Recording.of(open_record(path, progress=progress)),
            self.bench.document.add,
        )
