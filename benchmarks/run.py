"""Run the benchmarks, each beside its peer, and write the table in docs/benchmarks.md.

    python benchmarks/run.py             all of them, then rewrite the table
    python benchmarks/run.py PATTERN     print those whose "area feature interface size" matches
    python benchmarks/run.py PATTERN -w  ... and rewrite only their rows

It needs `fork` and /proc, so Linux.
"""

import argparse
import compileall
import importlib
import json
import os
import re
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from harness import Case, Work

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
MARKER = "<!-- The rest is written by benchmarks/run.py. -->"
HEADER = (
    "| Feature | Through | Input | Peer | Ours | Peak memory | Peer's time | Ratio | Target |\n"
    + "|---" * 9
    + "|"
)
ENOUGH_S = 0.6
LONG_S = 3.0
GIVE_UP_S = 150
_LEAST_PYTHON_MB = 8


def resident_mb(pid: int) -> float:
    """Of a process's descendants."""
    total = 0.0
    with suppress(OSError):
        for task in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (task / "children").read_text().split()):
                total += status_mb(child, "VmHWM") + resident_mb(child)
    return total


def status_mb(pid: int, field: str) -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0.0


def once(work: Work) -> float:
    """Seconds. Work that times a part of itself returns `harness.Timed`."""
    started = time.perf_counter()
    returned = work()
    return getattr(returned, "timed_s", None) or time.perf_counter() - started


def best_time(work: Work, first_s: float) -> float:
    """The least of a few runs. A first run may include compiling, so it stands alone only if it was long."""
    times = [first_s]
    while len(times) < (1 if first_s > LONG_S * 3 else 2) or (sum(times[1:]) < ENOUGH_S and len(times) < 30):
        times.append(once(work))
    return min(times)


def with_peak_memory(work: Work) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the Python processes that it started or else of this one."""
    Path("/proc/self/clear_refs").write_text("5")
    children, finished = [0.0], threading.Event()

    def watch() -> None:
        while not finished.wait(0.02):
            children.append(resident_mb(os.getpid()))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        seconds = once(work)
    finally:
        finished.set()
        watcher.join()
    return seconds, max(children) if max(children) > _LEAST_PYTHON_MB else status_mb(os.getpid(), "VmHWM")


def measure(case: Case) -> dict[str, float | None]:
    with tempfile.TemporaryDirectory() as scratch:
        ours, peer = case.prepare(Path(scratch))
        first_s, peak_mb = with_peak_memory(ours)
        ours_s = best_time(ours, first_s)
        peer_s = None
        if peer:
            peer_s = once(peer)
            peer_s = (peer_s if peer_s > LONG_S else best_time(peer, peer_s)) * case.peer_scale
        return {"ours_s": ours_s, "peak_mb": peak_mb, "peer_s": peer_s}


def in_a_fresh_process(case: Case) -> dict[str, float | None] | None:
    """So that no case inherits another's memory, caches or threads."""
    reading, writing = os.pipe()
    if not (child := os.fork()):
        os.setpgid(0, 0)
        signal.alarm(GIVE_UP_S)
        try:
            os.write(writing, json.dumps(measure(case)).encode())
        except BaseException:
            traceback.print_exc()
        os._exit(0)
    os.close(writing)
    try:
        os.waitpid(child, 0)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
    with os.fdopen(reading) as pipe:
        figures: dict[str, float | None] | None = json.loads(pipe.read() or "null")
    return figures


def duration(seconds: float) -> str:
    return f"{float(f'{seconds:.3g}'):g} s" if seconds >= 1 else f"{float(f'{seconds * 1000:.3g}'):g} ms"


def key(case: Case) -> str:
    return f"| {case.feature} | {case.interface} | {case.size} | {case.peer} |"


def row(case: Case, ours_s: float, peak_mb: float, peer_s: float | None) -> str:
    cells = [duration(ours_s), f"{peak_mb:.0f} MB", "", "", ""]
    if peer_s:
        ratio = peer_s / ours_s
        cells[2] = duration(peer_s) + "*" * (case.peer_scale != 1)
        cells[3] = f"{float(f'{ratio:.3g}' if ratio > 1 else f'{ratio:.2g}'):g}×"
        if case.target:
            cells[4] = f"{case.target:.2g}×" if case.target < 1 else f"{case.target:g}×"
            cells[4] += " **missed**" * (ratio < case.target)
    return f"{key(case)} {' | '.join(cells)} |"


def all_cases() -> Iterator[tuple[str, Case]]:
    for file in sorted(HERE.glob("bench_*.py")):
        for case in importlib.import_module(file.stem).cases():
            yield file.stem.removeprefix("bench_"), case


def rewrite(cases: list[tuple[str, Case]], rows: dict[str, str]) -> None:
    introduction, _, table = PAGE.read_text(encoding="utf-8").partition(MARKER)
    old = {"|".join(line.split("|")[:5]) + "|": line for line in table.splitlines()}
    lines = [introduction + MARKER]
    for area in dict.fromkeys(area for area, _ in cases):
        lines += ["", f"### {area.capitalize().replace('Ecg', 'ECG')}", "", HEADER]
        lines += filter(None, ((old | rows).get(key(case)) for where, case in cases if where == area))
    PAGE.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("-w", "--write", action="store_true")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for package in ("gammacore", "app"):  # As installing does, and as the peers have had done.
        compileall.compile_dir(HERE.parent / package, quiet=2)
    cases, rows, failures = list(all_cases()), {}, 0
    for area, case in cases:
        if re.search(arguments.pattern, f"{area} {case.feature} {case.interface} {case.size}", re.IGNORECASE):
            if figures := in_a_fresh_process(case):
                rows[key(case)] = row(
                    case, figures["ours_s"] or 0, figures["peak_mb"] or 0, figures["peer_s"]
                )
            failures += not figures
            print(rows.get(key(case), f"{key(case)} FAILED"), flush=True)
    if arguments.write or not arguments.pattern:
        rewrite(cases, rows)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
