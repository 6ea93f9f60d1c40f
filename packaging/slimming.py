"""Making the Linux bundle smaller, by taking out what the application cannot reach."""

import filecmp
import re
import struct
import subprocess
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

# Qt uses ICU to sort names and for time zones. The rest of its data is other languages and old encodings.
_ICU_KEPT = re.compile(
    rb"[^/]+/((coll/)?(root|res_index|pool|en|en_US\w*)\.res|.*\.(icu|nrm)|[a-zA-Z0-9]{7,}\.res)"
)


def slim(application: Path) -> None:
    libraries = sorted(file for file in application.rglob("*.so*") if not file.is_symlink())
    for library in libraries:
        if library.name.startswith("libicudata"):
            _trim_icu_data(library)
    # The libraries that wheels vendor have been patched, and no longer load if they are stripped.
    own = [library for library in libraries if not library.parent.name.endswith(".libs")]
    subprocess.run(["strip", "--strip-unneeded", *own], check=True)
    _link_copies(libraries)


def _link_copies(libraries: list[Path]) -> None:
    """NumPy and SciPy each bring the Fortran runtime, in sibling folders."""
    first_of_name: dict[str, Path] = {}
    for library in libraries:
        first = first_of_name.setdefault(library.name, library)
        if first != library and first.parents[1] == library.parents[1] and filecmp.cmp(first, library, False):
            library.unlink()
            library.symlink_to(Path("..", first.parent.name, first.name))


def _trim_icu_data(library: Path) -> None:
    """Relink the library around a smaller package: a header, a table of (name, data) offsets, the items."""
    whole = library.read_bytes()
    start = re.search(rb"\xda\x27.{8}CmnD", whole, re.DOTALL).start() - 2  # type: ignore[union-attr]
    table = start + struct.unpack_from("=H", whole, start)[0]
    (count,) = struct.unpack_from("=I", whole, table)
    entries = [struct.unpack_from("=II", whole, table + 4 + 8 * index) for index in range(count)]
    items = {}
    for (name_at, data_at), (_, next_at) in pairwise(entries):  # The last is a language.
        name = whole[table + name_at : whole.index(b"\0", table + name_at)]
        if _ICU_KEPT.fullmatch(name):
            items[name + b"\0"] = whole[table + data_at : table + next_at]
    names = b"".join(items)
    name_at = 4 + 8 * len(items)
    data_at = first_data_at = -(-(name_at + len(names)) // 16) * 16
    contents = struct.pack("=I", len(items))
    for name, data in items.items():
        contents += struct.pack("=II", name_at, data_at)
        name_at, data_at = name_at + len(name), data_at + len(data)
    package = whole[start:table] + (contents + names).ljust(first_data_at, b"\0") + b"".join(items.values())
    symbol = f"icudt{library.suffix[1:]}_dat"
    with TemporaryDirectory() as scratch:
        Path(scratch, "data").write_bytes(package)
        source = f'.section .rodata\n.balign 16\n.globl {symbol}\n{symbol}:\n.incbin "data"\n'
        subprocess.run(
            ["as", "--noexecstack", "-o", "data.o"], input=source, text=True, cwd=scratch, check=True
        )
        subprocess.run(
            ["ld", "-shared", "-soname", library.name, "-o", library, "data.o"], cwd=scratch, check=True
        )
