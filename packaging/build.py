"""Build the application into dist/: a folder and an archive, and on Debian a package too.

pip install -c constraints.txt -e ".[package]"
python packaging/build.py
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from packaging.version import Version
from PySide6.QtGui import QImageReader

import debian
import notices
import slimming
from gammacore.version import __version__

ROOT = Path(__file__).resolve().parents[1]
GENERATED = ROOT / "build" / "generated"
DIST = ROOT / "dist"
APPLICATION = DIST / "gammascope"


def generate() -> None:
    """The icons, and the version resource of a Windows executable."""
    GENERATED.mkdir(parents=True, exist_ok=True)
    image = QImageReader(str(ROOT / "resources/icons/gammascope.svg")).read()
    for suffix in ("png", "ico", "icns"):
        if not image.save(str(GENERATED / f"gammascope.{suffix}")):
            sys.exit(f"Qt could not write the icon as {suffix}.")
    numbers = (*Version(__version__).release, 0)
    names = {"ProductName": "GammaScope", "FileDescription": "GammaScope", "ProductVersion": __version__}
    strings = ", ".join(f"StringStruct{pair!r}" for pair in names.items())
    (GENERATED / "version.txt").write_text(
        f"VSVersionInfo(ffi=FixedFileInfo(filevers={numbers}, prodvers={numbers}), kids=["
        f"StringFileInfo([StringTable('040904B0', [{strings}])]), "
        "VarFileInfo([VarStruct('Translation', [1033, 1200])])])"
    )


def freeze() -> None:
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN"]
    command += [
        "--distpath",
        str(DIST),
        "--workpath",
        str(ROOT / "build"),
        str(ROOT / "packaging/gammascope.spec"),
    ]
    subprocess.run(command, check=True, env=os.environ | {"GAMMASCOPE_GENERATED": str(GENERATED)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder-only", action="store_true", help="skip the archive and the package")
    folder_only = parser.parse_args().folder_only
    generate()
    freeze()
    if sys.platform == "linux":
        slimming.slim(APPLICATION)
    folder = DIST / "GammaScope.app" if sys.platform == "darwin" else APPLICATION
    notices.write(folder / "Contents/Resources" if sys.platform == "darwin" else folder)
    size = sum(file.lstat().st_size for file in folder.rglob("*"))
    print(f"{folder}: {size / 1e6:.0f} MB")
    if folder_only:
        return
    name = DIST / f"gammascope-{__version__}-{platform.system()}-{platform.machine()}".lower()
    print(shutil.make_archive(str(name), "zip" if sys.platform == "win32" else "gztar", DIST, folder.name))
    if shutil.which("dpkg-deb"):
        print(debian.package(APPLICATION, GENERATED / "gammascope.png", size))


if __name__ == "__main__":
    main()
