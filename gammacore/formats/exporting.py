"""Writing signals, bands, events and tables in the format that a path's suffix names."""

import os
from collections.abc import Iterable
from pathlib import Path

from gammacore.atomic import replacing
from gammacore.domains import Interval
from gammacore.errors import InputError
from gammacore.formats import csv_export
from gammacore.formats.registry import WRITERS, Format
from gammacore.formats.selection import Item, Selection
from gammacore.progress import SILENT, Progress
from gammacore.results import Table


def export(
    path: str | os.PathLike[str],
    items: Iterable[Item],
    *,
    range_s: Interval | None = None,
    provenance: str = "",
    clock_s: float | None = None,
    progress: Progress = SILENT,
) -> list[Path]:
    """Write channels, bands and events, and return the files written. They appear whole or not at all.

    `provenance` is text that records the settings. `clock_s` is the recording's, for formats with a start
    time. Existing files are replaced: `check_destination` guards against that.
    """
    selection = Selection.of(items, range_s, provenance, clock_s)
    files = _paths(Path(path), selection)
    check_destination(files, force=True)
    with replacing(files[0]) as scratch:
        _writer(files[0]).module.write(scratch, selection, progress)
        progress.report(1.0)
    return files


def export_paths(path: str | os.PathLike[str], items: Iterable[Item], *, provenance: str = "") -> list[Path]:
    """The files that `export` would write, the one to open first."""
    return _paths(Path(path), Selection.of(items, None, provenance))


def check_destination(paths: Iterable[Path], sources: Iterable[Path] = (), *, force: bool = False) -> None:
    """Refuse to write over any of `sources` (a record's `files`) or, without `force`, over any file."""
    existing = [path for path in paths if path.exists()]
    protected = [source for source in sources if source.exists()] if existing else []
    for path in existing:
        if any(path.samefile(source) for source in protected):
            raise InputError(f"{path} belongs to the source recording, which is never written to.")
        if not path.is_file():
            raise InputError(f"{path} is {'a folder' if path.is_dir() else 'not an ordinary file'}.")
    if existing and not force:
        raise InputError(f"{existing[0]} already exists.", "force")


def export_table(path: str | os.PathLike[str], table: Table) -> None:
    """Write a table as CSV or TSV."""
    file = Path(path)
    if file.suffix.lower() not in csv_export.SEPARATORS:
        raise InputError(f"A table is written as .csv or .tsv, not as {file.name}.")
    with replacing(file) as scratch:
        csv_export.write_rows(scratch, table.columns, table.rows)


def _writer(path: Path) -> Format:
    for writer in WRITERS:
        if path.suffix.lower() in writer.suffixes:
            return writer
    suffixes = ", ".join(suffix for writer in WRITERS for suffix in writer.suffixes)
    raise InputError(f"The name {path.name} does not say which format to write. End it in one of {suffixes}.")


def _paths(path: Path, selection: Selection) -> list[Path]:
    path = path.resolve() if path.is_symlink() else path  # Companion files go beside the real one.
    module = _writer(path).module
    return module.paths(path, selection) if hasattr(module, "paths") else [path]
