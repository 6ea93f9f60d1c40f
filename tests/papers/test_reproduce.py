"""`gammascope reproduce`."""

import os
import subprocess
import sys

import pandas as pd
from PySide6.QtGui import QImage

from gammacore.papers import EXPERIMENTS
from gammascope.cli import main


def test_a_quick_run_needs_no_display_and_writes_every_figure_and_table(tmp_path):
    bare = {key: value for key, value in os.environ.items() if key not in ("DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-m", "gammascope", "reproduce", "--quick", "--out", tmp_path / "new"]
    finished = subprocess.run(command, env=bare, capture_output=True, text=True, check=True)
    folder = tmp_path / "new"
    assert sorted(finished.stdout.splitlines()) == sorted(map(str, folder.iterdir()))
    for kind in EXPERIMENTS:
        figures, tables = (list(folder.glob(f"{kind.slug}-*.{suffix}")) for suffix in ("png", "csv"))
        assert figures and tables
        assert all(len(pd.read_csv(table)) for table in tables)
        for figure in figures:
            image = QImage(str(figure))
            middle = (image.pixelColor(x, y) for x in range(200, 600, 2) for y in range(50, 400, 2))
            assert any(colour.saturation() > 40 for colour in middle), f"{figure.name} is blank"


def test_earlier_findings_are_replaced_only_by_force(qapp, tmp_path, capsys):
    words = ["reproduce", "--quick", "--only", "outliers", "--out", str(tmp_path)]
    table = tmp_path / "outliers-target-errors.csv"
    table.write_text("mine")
    assert main(words) == 2
    assert "--force" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    assert main([*words, "--force"]) == 0
    first = table.read_bytes()
    assert main([*words, "--force", "--seed", "1"]) == 0
    assert b"mine" != first != table.read_bytes()


def test_a_file_is_no_folder(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["reproduce", "--out", str(tmp_path / "file")]) == 2
    assert "Cannot make the folder" in capsys.readouterr().err
