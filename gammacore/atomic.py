"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gammacore.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path with the same name. On success, it and any files written beside it move into place."""
    path = path.resolve()
    try:
        with TemporaryDirectory(prefix=".gammascope-", dir=path.parent) as scratch:
            yield Path(scratch, path.name)
            written = sorted(Path(scratch).iterdir(), key=lambda file: file.name == path.name)
            for file in written:
                with file.open("r+b") as handle:
                    os.fsync(handle.fileno())
                if (old := path.with_name(file.name)).is_file():
                    file.chmod(old.stat().st_mode)  # A private file stays private.
            for file in written:
                file.replace(path.with_name(file.name))
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"Cannot write {path}: {cause}.") from error
