import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def corpus():
    """The folder of public recordings. Tests that use it are skipped where there is none."""
    if not (folder := os.environ.get("GAMMASCOPE_CORPUS")):
        pytest.skip("GAMMASCOPE_CORPUS is not set")
    return Path(folder).resolve()


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep presets, autosaves and logs out of the user's own folders."""
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
