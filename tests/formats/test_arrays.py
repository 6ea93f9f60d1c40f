"""MAT, NumPy and HDF5 files, and the formats that need no questions: sound and DICOM."""

import h5py
import numpy as np
import pytest
import scipy.io
import soundfile

from formats.making import described, dicom_ecg, listed, mat_73
from gammacore import InputError
from gammacore.formats import Ambiguous, open_record

X = np.random.default_rng(6).normal(size=(300, 2))


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        file.update(arrays)


SAVERS = {
    "a.npz": np.savez_compressed,
    "v4.mat": lambda path, **arrays: scipy.io.savemat(path, arrays, format="4"),
    "v5.mat": lambda path, **arrays: scipy.io.savemat(path, arrays, do_compression=True),
    "v73.mat": mat_73,
    "a.h5": save_hdf5,
}


@pytest.fixture(params=SAVERS)
def saved(request, tmp_path):
    def save(**arrays):
        SAVERS[request.param](tmp_path / request.param, **arrays)
        return tmp_path / request.param

    return save


@pytest.mark.parametrize("matrix", [X, X.T], ids=["columns", "rows"])
def test_a_matrix_with_its_rate_and_unit(saved, matrix):
    record = open_record(saved(ecg=matrix, Fs=250.0, units="mV"))
    assert described(record) == [("Channel 1", "mV", 250, 300), ("Channel 2", "mV", 250, 300)]
    np.testing.assert_array_equal(record.channels[1].read(10, 200), X[10:200, 1])


def test_vectors_with_a_time_vector(saved):
    record = open_record(saved(a=X[:, 0], b=X[:, 1], time_s=np.arange(300) / 50))
    assert described(record) == [("a", "", 50, 300), ("b", "", 50, 300)]


def test_several_arrays_ask_which(saved):
    path = saved(rest=X, run=X[:200], fs=10)
    with pytest.raises(Ambiguous) as question:
        open_record(path)
    assert (question.value.setting, list(question.value.choices)) == ("array", ["rest", "run"])
    assert open_record(path, array="run").channels[0].n_samples == 200


def test_a_rising_column_is_time_only_if_it_fits_the_rate(saved):
    path = saved(x=np.stack([np.arange(300) / 50, X[:, 0]], axis=1))
    assert [len(open_record(path, fs=fs).channels) for fs in (None, 50, 360)] == [1, 1, 2]


def test_a_matrix_can_be_turned(saved):
    record = open_record(saved(x=X[:3]), fs=1, channels_in="rows")
    np.testing.assert_array_equal([channel.read() for channel in record.channels], X[:3])


def test_a_matlab_structure_with_lead_names(tmp_path):
    scipy.io.savemat(
        tmp_path / "s.mat", {"ECG": {"data": X.T, "fs": 500, "leads": np.array(["I", "aVR"], object)}}
    )
    assert described(open_record(tmp_path / "s.mat")) == [("I", "", 500, 300), ("aVR", "", 500, 300)]


def test_hdf5_datasets_keep_their_own_rates(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("night/ecg", data=X[:, 0]).attrs.update({"sampling_rate": 100, "unit": "mV"})
        file.create_dataset("night/resp", data=X[:30, 0]).attrs["fs"] = 10
    assert described(open_record(tmp_path / "a.h5")) == [("ecg", "mV", 100, 300), ("resp", "", 10, 30)]


def test_npy_plain_and_structured(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(X, ">f8"))
    np.testing.assert_array_equal(open_record(tmp_path / "a.npy", fs=1).channels[1].read(), X[:, 1])
    np.save(tmp_path / "b.npy", np.rec.fromarrays([np.arange(300) * 4, X[:, 0]], names="time_ms,ecg"))
    assert described(open_record(tmp_path / "b.npy")) == [("ecg", "", 250, 300)]


def test_pickles_and_images_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="pickled"):
        open_record(tmp_path / "a.npy", fs=1)
    np.save(tmp_path / "b.npy", np.zeros((4, 5, 6)))
    with pytest.raises(InputError, match="4 × 5 × 6"):
        open_record(tmp_path / "b.npy", fs=1)


def test_wav_is_in_fractions_of_full_scale_and_may_be_cut(tmp_path):
    path = tmp_path / "a.wav"
    scipy.io.wavfile.write(path, 333, np.array([[16384, -32768]] * 10, np.int16))
    record = open_record(path)
    assert (record.channels[0].fs, record.notices) == (333, ())
    assert [channel.read(0, 1)[0] for channel in record.channels] == [0.5, -1]
    path.write_bytes(path.read_bytes()[:-8])
    record = open_record(path)
    assert record.channels[0].n_samples == 8
    assert "cut short" in record.notices[0]


def test_dicom_is_calibrated_and_known_without_a_suffix(tmp_path):
    record = open_record(dicom_ecg(tmp_path / "IM0001", [[1, 2], [-32768, -4]]))
    assert described(record) == [("Lead I", "uV", 500, 2), ("Lead II", "uV", 500, 2)]
    np.testing.assert_array_equal([channel.read() for channel in record.channels], [[15, np.nan], [20, -10]])
    assert listed(record.annotations[0]) == [(0.002, 0, "P Onset", "")]
    assert record.clock_s == 11045
    assert "Private" not in repr(record)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", "u1", "i8"])
@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
def test_large_arrays_of_any_type_and_order(tmp_path, name, dtype):
    matrix = np.random.default_rng(2).uniform(0, 200, (3, 400_000)).astype(dtype).T
    arrays = {"note": "first", "odd": np.array([1j]), "x": matrix, "fs": 100}
    scipy.io.savemat(tmp_path / name, arrays) if name == "a.mat" else np.savez(tmp_path / name, **arrays)
    channels = open_record(tmp_path / name).channels
    np.testing.assert_array_equal([channel.read() for channel in channels], matrix.T)


def test_a_changed_byte_in_an_npz_is_noticed(tmp_path):
    np.savez(path := tmp_path / "a.npz", x=np.zeros(600_000), fs=1)
    content = bytearray(path.read_bytes())
    content[1_000_000] = 1
    path.write_bytes(content)
    with pytest.raises(InputError, match="CRC"):
        open_record(path)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "PCM_U8", "FLOAT"])
def test_sound_reads_as_in_soundfile(tmp_path, subtype):
    soundfile.write(path := tmp_path / "a.wav", X / 5, 8000, subtype)
    np.testing.assert_array_equal(
        [each.read() for each in open_record(path).channels], soundfile.read(path)[0].T
    )
