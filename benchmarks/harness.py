"""How a benchmark is declared. Each `bench_*.py` has a function `cases()` that yields `Case`s."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

CORPUS = Path(os.environ.get("GAMMASCOPE_CORPUS", Path(__file__).resolve().parents[2] / "shared" / "data"))

Work = Callable[[], object]


@dataclass(frozen=True)
class Case:
    feature: str
    interface: Literal["library", "command line", "window"]
    size: str
    prepare: Callable[[Path], tuple[Work, Work | None]]
    """Given a scratch folder, makes the input (not timed) and returns our work and the peer's."""
    peer: str = ""
    target: float | None = None
    """How many times faster than the peer we aim to be."""
    peer_scale: float = 1.0
    """Where the peer is too slow to do all the work, it does 1 / peer_scale of it, and the table says so."""


@dataclass(frozen=True)
class Timed:
    """Returned by work that times a part of itself, such as one frame of many."""

    timed_s: float
