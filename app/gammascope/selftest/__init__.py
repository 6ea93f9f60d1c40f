"""`gammascope self-test`: whether this installation can do everything, on files that it makes itself."""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It opens a window for a minute or so. With no display, it works unseen."


def run(arguments: argparse.Namespace) -> int:
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from gammascope.selftest.checks import Failure, check_all

    with TemporaryDirectory() as scratch:
        try:
            for passed in check_all(Path(scratch)):
                print(f"ok  {passed}", flush=True)
        except Failure as failure:
            print(f"FAILED  {failure}", file=sys.stderr)
            return 1
    print("This installation works.")
    return 0
