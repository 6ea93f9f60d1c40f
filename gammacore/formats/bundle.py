"""The layout that MAT, NPZ and HDF5 exports share: plain vectors, and a JSON text that describes them."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gammacore.events import Events
from gammacore.formats.selection import Column, Selection
from gammacore.signals import Channel, Record
from gammacore.values import Samples
from gammacore.version import __version__

DESCRIPTION = "gammascope"

_RESERVED = (DESCRIPTION, "provenance", "fs", "start_s")
_EVENT_PARTS = ("onset_s", "duration_s", "label", "note")


@dataclass(frozen=True)
class Bundle:
    columns: dict[str, Column]
    """By variable name. Their samples are streamed."""
    small: dict[str, NDArray[Any]]


def pack(selection: Selection) -> Bundle:
    taken = set(_RESERVED)
    small: dict[str, NDArray[Any]] = {"start_s": np.array(selection.start_s)}
    tracks = []
    for track in selection.from_start():
        stem = identifier(track.name, taken, parts=_EVENT_PARTS)
        kinds = np.array(track.kinds, str).reshape(-1, 2)[track.kind]
        for part, values in zip(_EVENT_PARTS, (track.onset_s, track.duration_s, *kinds.T), strict=True):
            small[f"{stem}_{part}"] = values
        tracks.append({"variables": stem, "name": track.name, "channel": track.channel})
    columns = {identifier(column.name, taken, parts=("fs",)): column for column in selection.columns}
    if len(rates := {column.fs for column in columns.values()}) == 1:
        small["fs"] = np.array(rates.pop(), np.float64)
    else:
        small |= {f"{variable}_fs": np.array(column.fs, np.float64) for variable, column in columns.items()}
    description = {
        "version": __version__,
        "clock_s": selection.start_clock_s,
        "channels": [
            {"variable": key, "name": c.name, "unit": c.unit, "fs": c.fs} for key, c in columns.items()
        ],
        "annotations": tracks,
    }
    small |= {DESCRIPTION: np.array(json.dumps(description)), "provenance": np.array(selection.provenance)}
    return Bundle(columns, small)


def unpack(name: str, arrays: Mapping[str, Any], texts: Mapping[str, list[str]]) -> Record:
    description = json.loads(texts[DESCRIPTION][0])
    channels = tuple(_channel(arrays[entry["variable"]], entry) for entry in description["channels"])
    tracks = []
    for entry in description["annotations"]:
        onsets, durations, labels, notes = (f"{entry['variables']}_{part}" for part in _EVENT_PARTS)
        onset_s, duration_s = (np.ravel(arrays[key][()]) for key in (onsets, durations))
        tracks.append(
            Events.of(
                str(entry["name"]),
                onset_s,
                texts.get(labels, []),
                duration_s,
                texts.get(notes, []),
                str(entry["channel"]),
            )
        )
    clock_s = description["clock_s"]
    return Record(name, channels, tuple(tracks), None if clock_s is None else float(clock_s))


def identifier(name: str, taken: set[str], parts: Iterable[str] = ()) -> str:
    """A name that MATLAB accepts. Neither it nor any name_part is in `taken`, to which they are added."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    stem = "_".join(re.findall(r"[A-Za-z0-9]+", letters))
    stem = stem if stem[:1].isalpha() else f"x{stem}"
    stem = stem if len(stem) <= 44 else stem[:38] + stem[-6:]  # The end says which bound it is.
    candidate, number = stem, 1
    while taken & (
        names := {each.lower() for each in (candidate, *(f"{candidate}_{part}" for part in parts))}
    ):
        number += 1
        candidate = f"{stem}_{number}"
    taken |= names
    return candidate


def _channel(array: Any, entry: Mapping[str, Any]) -> Channel:
    def read(start: int, stop: int) -> Samples:
        samples: Samples = array[start:stop].astype(np.float64, copy=isinstance(array, np.ndarray))
        return samples.reshape(stop - start)

    return Channel(str(entry["name"]), str(entry["unit"]), float(entry["fs"]), array.shape[0], read)
