"""WFDB annotation files: https://physionet.org/physiotools/wag/annot-5.htm."""

from pathlib import Path

import wfdb

from gammacore.errors import InputError
from gammacore.events import Events
from gammacore.formats import limits
from gammacore.formats.registry import SUFFIXES
from gammacore.formats.wfdb_folder import namesakes
from gammacore.signals import Record


def annotations_beside(
    record: Record, frame_rate: float
) -> tuple[tuple[Events, ...], tuple[Path, ...], tuple[str, ...]]:
    """The tracks in the annotation files named after a record, those files, and notices of damaged ones."""
    header = record.files[0]
    taken = {file.name for file in record.files}
    tracks, files, notices = [], [], []
    for file in (header.with_name(name) for name in namesakes(header) if name not in taken):
        if file.suffix.lower() in SUFFIXES or not file.is_file():
            continue
        files.append(file)
        try:
            with limits.blaming(file, "WFDB annotation"):
                tracks.append(read_track(file, record, frame_rate))
        except InputError as error:
            notices.append(f"Annotations are left out. {error}")
    return tuple(tracks), tuple(files), tuple(notices)


def read_track(file: Path, record: Record, frame_rate: float) -> Events:
    found = wfdb.read_annotations(file)
    name = file.suffix[1:]
    lead = name.casefold().removeprefix("atr_")
    return Events.of(
        name,
        found.sample / (found.fs or frame_rate),
        found.symbol,
        notes=[note.rstrip("\0") for note in found.aux_note],
        channel=next((each.name for each in record.channels if each.name.casefold() == lead), ""),
    )
