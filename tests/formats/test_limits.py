"""Damaged and outsize files give right data or a refusal."""

import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pytest
import scipy.io

from formats.making import tiny_edf, wfdb_16
from gammacore import InputError
from gammacore.formats import open_record


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap needs Linux")
def test_cut_and_corrupted_files_of_every_format(tmp_path):
    command = [sys.executable, Path(__file__).with_name("damaging.py"), tmp_path, "25"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert run.returncode == 0, f"At {run.stdout.splitlines()[-1:]}: {run.stderr[-2000:]}"


def virtual(file):
    layout = h5py.VirtualLayout((3,), "f8")
    layout[:] = h5py.VirtualSource("other.h5", "x", (3,))
    file.create_virtual_dataset("x", layout)


@pytest.mark.parametrize(
    ("fill", "cause"),
    [
        (lambda file: file.update(x=h5py.ExternalLink("other.h5", "x")), "link to another file"),
        (lambda file: file.create_dataset("x", (3,), "f8", external="other.bin"), "other files"),
        (virtual, "other files"),
        (
            lambda file: file.create_dataset("x", (10**12,), "f8", chunks=(1000,)),
            "declares 8,000,000,000,000",
        ),
        (lambda file: file.create_group("/".join("g" * 40)), "nested more than 32"),
        (lambda file: file.update(x=np.zeros((5000, 5000), bool)), "limit is 4,096"),
    ],
)
def test_hdf5_that_reaches_too_far(tmp_path, fill, cause):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        fill(file)
    with pytest.raises(InputError, match=cause):
        open_record(tmp_path / "a.h5", fs=1)


def test_a_mat_cell_array_that_declares_billions(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"c": np.array([np.ones(2), np.ones(3)], object)})
    path.write_bytes(
        path.read_bytes().replace(struct.pack("=4i", 5, 8, 1, 2), struct.pack("=4i", 5, 8, 9, 2**30), 1)
    )
    with pytest.raises(InputError, match="declared type and size"):
        open_record(path, fs=1)


def test_an_npy_header_that_declares_terabytes(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        )
    with pytest.raises(InputError, match="cut short"):
        open_record(tmp_path / "a.npy", fs=1)


def test_a_sheet_with_a_stray_cell_in_its_far_corner(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="XFD1048576"):
        open_record(tmp_path / "a.xlsx", fs=1)


@pytest.mark.parametrize("suffix", [".hea", ".edf"])
def test_a_page_of_a_long_record_takes_little_memory(tmp_path, suffix):
    path = wfdb_16(tmp_path, "r", [0]) if suffix == ".hea" else tiny_edf(tmp_path / "r.edf", count=b"-1")
    if suffix == ".hea":
        path.write_text("r 1 360\nr.dat 16\n")
    open_record(path)
    with (path.with_suffix(".dat") if suffix == ".hea" else path).open("r+b") as file:
        file.truncate(200_000_000)
    tracemalloc.start()
    page = open_record(path).channels[0].read(90_000_000, 90_003_600)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(page) == 3600
    assert peak < 3_000_000
