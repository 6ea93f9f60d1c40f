"""The .deb: the application in /opt, a command, a desktop entry and file associations."""

import os
import platform
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from gammacore.version import __version__

HERE = Path(__file__).resolve().parent


def package(application: Path, icon: Path, size: int) -> Path:
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    depends = [f"libc6 (>= {platform.libc_ver()[1]})", *(HERE / "debian-libraries.txt").read_text().split()]
    deb = application.parent / f"gammascope_{__version__}_{architecture}.deb"
    with TemporaryDirectory(dir=application.parent) as scratch:
        root = Path(scratch)
        root.chmod(0o755)
        shutil.copytree(application, root / "opt/gammascope", symlinks=True, copy_function=os.link)
        for source, target in {
            HERE / "gammascope.desktop": "applications/gammascope.desktop",
            HERE / "gammascope-mime.xml": "mime/packages/gammascope.xml",
            icon: "icons/hicolor/256x256/apps/gammascope.png",
            HERE.parent / "LICENSE": "doc/gammascope/copyright",
        }.items():
            (root / "usr/share" / target).parent.mkdir(parents=True)
            shutil.copyfile(source, root / "usr/share" / target)
        (root / "usr/bin").mkdir()
        (root / "usr/bin/gammascope").symlink_to("/opt/gammascope/gammascope")
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(
            f"Package: gammascope\nVersion: {__version__}\nArchitecture: {architecture}\n"
            f"Maintainer: The GammaScope developers\nSection: science\nPriority: optional\n"
            f"Installed-Size: {size // 1024}\nDepends: {', '.join(depends)}\n"
            "Description: imprecise filtering, gamma-filter SVMs and ECG review\n"
            " Shows how much of a signal is the filter, and fits models that resist outliers.\n"
            " For research and review; not a medical device.\n"
        )
        subprocess.run(["dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", root, deb], check=True)
    return deb
