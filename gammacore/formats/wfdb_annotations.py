"""WFDB annotation files: https://physionet.org/physiotools/wag/annot-5.htm.

wfdb decodes them one annotation at a time, which would hold up a Holter record's first page. Here they are
decoded as arrays.
"""

import re
from pathlib import Path

import numpy as np

from gammacore.errors import InputError
from gammacore.events import Events
from gammacore.formats import limits
from gammacore.formats.registry import SUFFIXES
from gammacore.formats.wfdb_folder import namesakes
from gammacore.signals import Record
from gammacore.values import Indices

SYMBOLS = {
    code: each for code, each in enumerate(' NLRaVFJASEj/Q~ | sT*D"=pB^t+u?![]en@xf()r') if each != " "
}
NOTE, SKIP, AUX = 22, 59, 63
RESOLUTION = "## time resolution: "

_USUAL_ANNOTATOR = re.compile(r"atr|ann|ari|apn|man|st|.*qrs.*|q\d[a-z]|pu\d?")
_MAX_BYTES = 1 << 28


def annotations_beside(record: Record, frame_rate: float) -> tuple[list[Events], list[Path], list[str]]:
    """The tracks in the annotation files named after a record, those files, and notices of damaged ones."""
    header = record.files[0]
    taken = {file.name for file in record.files}
    tracks, files, notices = [], [], []
    for file in (header.with_name(name) for name in namesakes(header) if name not in taken):
        if file.suffix.lower() in SUFFIXES or not file.is_file():
            continue
        # The format has no signature. A file is known by its usual name, or by ending as the format says.
        expected = _USUAL_ANNOTATOR.fullmatch(file.suffix[1:].lower())
        try:
            with limits.blaming(file, "WFDB annotation"):
                track, whole = read_track(file, record, frame_rate)
        except InputError as error:
            if expected:
                files.append(file)
                notices.append(f"Annotations are left out. {error}")
            continue
        if whole or expected:
            files.append(file)
            tracks.append(track)
        if expected and not whole:
            notices.append(
                f"{file.name} is cut short or damaged: annotations after the {len(track):,} shown are lost."
            )
    return tracks, files, notices


def read_track(file: Path, record: Record, frame_rate: float) -> tuple[Events, bool]:
    """The annotations, and whether the file ends as it should."""
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"It is larger than {_MAX_BYTES:,} bytes, the limit for annotations.")
    ticks, codes, notes, whole = _decode(file.read_bytes())
    symbols, rate, defining = dict(SYMBOLS), frame_rate, False
    keep = codes != 0
    for index, note in notes.items():
        if ticks[index] or codes[index] != NOTE or not (defining or note.startswith("## ")):
            continue
        keep[index] = False
        if note.startswith(RESOLUTION):
            rate = float(note.removeprefix(RESOLUTION))
        elif note.startswith("## "):
            defining = note == "## annotation type definitions"
        else:
            code, symbol, *_ = note.split()
            symbols[int(code)] = symbol
    if not 0 < rate < np.inf:
        raise InputError(f"Its time resolution is {rate:g} Hz.")
    texts = {"": 0}
    for index, note in notes.items():
        codes[index] += 64 * texts.setdefault(note, len(texts))
    order = np.argsort(ticks[keep], kind="stable")
    keys = codes[keep][order]
    used = np.bincount(keys) > 0
    name, listed = file.suffix[1:], list(texts)
    lead = name.casefold().removeprefix("atr_")
    track = Events(
        name=name,
        onset_s=ticks[keep][order] / rate,
        duration_s=np.zeros(len(keys)),
        kind=(np.cumsum(used, dtype=np.int32) - 1)[keys],
        kinds=tuple(
            (symbols.get(key % 64, f"[{key % 64}]"), listed[key // 64])
            for key in np.flatnonzero(used).tolist()
        ),
        channel=next((each.name for each in record.channels if each.name.casefold() == lead), ""),
    )
    return track, whole


def _decode(content: bytes) -> tuple[Indices, Indices, dict[int, str], bool]:
    """Each annotation's time and code, the notes by annotation, and whether the end mark ends the file.

    A word holds a 6-bit code and a 10-bit step in time. SKIP and AUX words are followed by other data.
    """
    words = np.frombuffer(content, "<u2", len(content) // 2).astype(np.int64)
    codes = words >> 10
    marks = codes < SKIP
    steps = np.where(marks, words & 1023, 0)
    notes, resume, end, whole = {}, 0, len(words), False
    for at in np.flatnonzero((codes == SKIP) | (codes == AUX) | (words == 0)).tolist():
        if at < resume:
            continue
        code, count = divmod(int(words[at]), 1024)
        resume = at + 1 + (2 if code == SKIP else (count + 1) // 2)
        if not code or resume > len(words):
            end, whole = at, not code and not words[at:].any()
            break
        data = content[2 * at + 2 : 2 * resume]
        marks[at + 1 : resume], steps[at + 1 : resume] = False, 0
        if code == SKIP:
            steps[at] = int.from_bytes(data[2:] + data[:2], "little", signed=True)
        else:
            notes[at] = data[:count].partition(b"\0")[0].decode(errors="replace")
    places = np.flatnonzero(marks[:end])
    owners = (np.searchsorted(places, list(notes)) - 1).tolist()
    owned = {owner: note for owner, note in zip(owners, notes.values(), strict=True) if owner >= 0}
    return np.cumsum(steps)[places], codes[places], owned, whole
