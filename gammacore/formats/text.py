"""Delimited text."""

from pathlib import Path

import pandas as pd

from gammacore.formats.options import Ambiguous, ReadOptions
from gammacore.progress import Progress
from gammacore.signals import Channel, Record


def read(path: Path, options: ReadOptions, progress: Progress) -> Record:
    table = pd.read_csv(path)
    fs = options.fs
    if table.columns[0].lower().startswith("time"):
        times = table.pop(table.columns[0]).to_numpy()
        fs = float(f"{(len(times) - 1) / (times[-1] - times[0]):.7g}")
    if not fs:
        raise Ambiguous("It states no sampling rate.", "fs")
    names = [name.removesuffix("]").partition(" [") for name in table]
    return Record(
        path.stem,
        tuple(Channel.of(table.iloc[:, i], fs, name, unit) for i, (name, _, unit) in enumerate(names)),
    )
