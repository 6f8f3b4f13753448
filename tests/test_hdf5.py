"""HDF5 as h5py, MATLAB, Julia and others write it."""

import fcntl
import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from table_files import assert_predicts_from, predict, train, train_linear, write, write_hdf5

RNG = np.random.default_rng(0)
X = RNG.integers(0, 100, (24, 2, 3))
FLAT = X.reshape(24, 6)
Y = RNG.normal(size=24)


def assert_reads(expected, *options, reading=()):
    printed = train_linear("data.h5", *options, *reading).stdout
    assert_predicts_from(expected, "data.h5", *reading)
    return printed


def refusal(*options):
    message = train("data.h5", *options, code=2).stderr
    assert "HDF5-DIAG" not in message
    return message


def test_every_type_of_number():
    train_linear(write_hdf5(x=FLAT, y=Y))
    for kind in ["i1", "u1", "i2", ">u2", ">i4", "u4", "i8", ">u8", "f2", ">f2", ">f4", "f8", "g"]:
        values = {"i": X - 50, "u": X + 150}.get(np.dtype(kind).kind, (X - 50) / 8)
        assert_predicts_from(values, write_hdf5(x=values.astype(kind)))
    assert_predicts_from(X > 50, write_hdf5(x=X > 50))


def test_every_half_is_widened_exactly():
    halves = np.arange(65536, dtype="u2").view("f2")
    halves = halves[np.isfinite(halves)]
    train_linear(write_hdf5(x=Y, y=Y))
    kept = predict(write_hdf5(x=np.zeros(len(halves)), half=halves), "--keep", "half")["half"]
    np.testing.assert_array_equal(np.array(kept, float).astype("f4"), halves.astype("f4"))


def test_default_names_in_any_case_and_shapes_are_printed():
    write_hdf5(X=X.astype("f4"), Y=Y, Weight=np.ones(24), other=Y)
    printed = assert_reads(X)
    assert "X: 24 x 2 x 3 float32 -> 24 rows x 6 columns" in printed and "weight: Weight" in printed


@pytest.mark.parametrize("chunks", [None, (7, 5), (40_000, 1), (1, 6)])
def test_chunks_and_compression(chunks):
    x = RNG.normal(size=(3000 if chunks == (1, 6) else 40_000, 6))
    with h5py.File("data.h5", "w") as f:
        f.create_dataset("x", data=x, chunks=chunks, compression=chunks and "gzip")
        f["y"] = x[:, 0]
    assert_reads(x)


def test_one_dataset_for_each_column_in_groups():
    write_hdf5(**{"run/in/a": FLAT[:, 0], "run/in/b": FLAT[:, 1:3], "run/out": Y, "grid": Y[:5],
                  "version": 3})
    assert "grid, version" in assert_reads(FLAT[:, :3], "--target", "out")
    assert_reads(FLAT[:, :3], "--target", "/run/out", "--features", "run/in")
    assert_reads(FLAT[:, [1, 2, 0]], "--target", "out", "--features", "b,*/a")


def test_a_column_named_x_does_not_hide_the_others():
    write_hdf5(x=FLAT[:, 0], y=FLAT[:, 1], z=FLAT[:, 2], heat=Y)
    assert_reads(FLAT[:, :3], "--target", "heat")


def test_columns_of_one_matrix():
    write_hdf5(data=FLAT)
    assert_reads(FLAT[:, 1:5], "--target", "data[5]", "--ignore", "data[0]")


def test_compound_table():
    rows = np.zeros(24, np.dtype([("a", "i1"), ("name", h5py.string_dtype()), ("b", ">f8"),
                                  ("pair", "f4", 2), ("out", "f4")], align=True))
    rows["a"], rows["b"], rows["pair"], rows["out"] = FLAT[:, 0], FLAT[:, 1], FLAT[:, 2:4], Y
    rows["name"] = [f"n{i}" for i in range(24)]
    write_hdf5(table=rows)
    assert "left out (identifier): name" in assert_reads(FLAT[:, :4], "--target", "table/out")
    assert predict("data.h5", "--keep", "name")["name"] == list(rows["name"])


@pytest.mark.parametrize("labels", [
    np.array(["ant", "bée"] * 12, h5py.string_dtype()),
    np.array(["ant".encode(), "bée".encode()] * 12),
    np.array([["ant ".encode(), "bée".encode()] * 12]).view("S1").reshape(24, 4),
    np.array([7, 3] * 12, h5py.enum_dtype({"ant": 7, "bée": 3}, basetype=">i2")),
])
def test_text_labels(labels):
    train(write_hdf5(x=X, y=labels))
    assert list(predict("data.h5")) == ["prediction", "p_ant", "p_bée"]


def test_text_columns_get_kinds_too():
    write_hdf5(day=[b"2024-01-02", b"2024-02-03"], flag=[b"yes", b"NO"], size=[b"1.5", b"NA"],
               zip=[b"01234", b"99999"], kind=[3, 4], out=Y[:2])
    printed = train("data.h5", "--target", "out", "--categorical", "kind").stdout
    for line in ["dates: day", "booleans: flag", "numbers: size", "kind (2 levels), zip (2 lev"]:
        assert line in printed


def test_matlab_is_transposed():
    with h5py.File("data.h5", "w", userblock_size=512) as f:
        for name, values in {"X": X.T, "y": Y[None], "#refs#/a": Y}.items():
            f[name] = values
            f[name].attrs["MATLAB_class"] = np.bytes_("double")
    with open("data.h5", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file")
    assert "transposed -> 24 rows x 6 columns" in assert_reads(X)


def test_julia_needs_transposing():
    write_hdf5(x=FLAT.T, y=Y)
    assert "--transpose" in refusal()
    assert_reads(FLAT, reading=["--transpose"])


def test_packing_and_fill_values():
    with h5py.File("data.h5", "w") as f:
        f["packed"] = np.array([2, 4, -1, 900], "i2")
        f["packed"].attrs.update(scale_factor=0.5, add_offset=10.0, _FillValue=np.int16(-1),
                                 valid_max=np.int16(800))
        f["plain"] = np.array([1, 9.96921e36, 3, -9.9], "f4")
        f["plain"].attrs["missing_value"] = [-9.9, 9.96921e36]
        f["out"] = Y[:4]
    assert "numbers: packed, plain\n" in train("data.h5", "--target", "out").stdout
    found = predict("data.h5", "--keep", "packed,plain")
    assert (found["packed"], found["plain"]) == (["11", "12", "", ""], ["1", "", "3", ""])
    unpacked = write_hdf5(packed=[11, 12, np.nan, np.nan], plain=[1, np.nan, 3, np.nan])
    assert predict(unpacked)["out"] == found["out"]


def test_missing_marks_match_float32():
    train(write_hdf5(x=np.array([1, np.nan, 3, 4], "f4"), y=Y[:4]))
    expected = predict("data.h5")
    write_hdf5(x=np.array([1, -999.9, 3, 4], "f4"))
    assert predict("data.h5", "--missing", "-999.9") == expected


def test_the_model_remembers_missing_marks():
    train(write_hdf5(x=[1, -999, 3, 4], y=Y[:4]), "--missing", "-999,lost")
    assert len(set(predict(write("x\nNA\n-999.0\nlost\n"))["y"])) == 1


@pytest.mark.parametrize("ranks", [None, 3])
def test_many_files_train_as_one(ranks):
    kinds = np.array([b"u"] * 12 + [b"v"] * 12)

    def weights(*paths):
        train(*paths, "--target", "out", "--hidden", "none", ranks=ranks)
        assert json.loads(Path("ffnn-run/summary.json").read_text())["train_rows"] == 24
        with h5py.File("ffnn-run/model.h5") as f:
            return f["layers/0/weight"][:]

    parts = [write_hdf5(f"{rows.start}.h5", a=X[rows], kind=kinds[rows], out=Y[rows])
             for rows in [slice(0, 5), slice(5, 6), slice(6, 24)]]
    np.testing.assert_array_equal(weights(*parts), weights(write_hdf5(a=X, kind=kinds, out=Y)))


def test_a_lock_does_not_block_reading():
    with open(write_hdf5(x=X, y=Y), "r+b") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert_reads(X)


@pytest.mark.parametrize("datasets, options, expected", [
    ({"x": X, "y": Y[1:]}, [], "'y' has 23 rows"),
    ({"a": X, "b": Y}, [], "--target. It has: a, b"),
    ({"x": X, "y": Y}, ["--target", "z"], "It has: x, y"),
    ({"x": np.where(np.arange(144).reshape(24, 6) == 20, np.inf, 1), "y": Y}, [],
     "row 4 (index 3), column 'x[2]': the value is infinite"),
    ({"x": X, "y": Y, "weight": np.where(Y > 0, np.nan, 1)}, [], "the weight is missing"),
    ({"x": X[:0], "y": Y[:0]}, [], "is empty"),
    ({"x": X, "y": np.array([b"caf\xe9"] * 24)}, [], "not UTF-8"),
    ({"a/out": Y, "b/out": Y, "x": X}, ["--target", "out"], "'a/out' or 'b/out'"),
])
def test_bad_contents(datasets, options, expected):
    write_hdf5(**datasets)
    assert expected in refusal(*options)


@pytest.mark.parametrize("creation, expected", [
    ({"data": np.zeros((24, 50)), "compression": "lzf"}, "filter LZF"),
    ({"shape": (24, 6), "dtype": "f4"}, "never written"),
    ({"data": np.zeros((24, 2**20 + 1), "u1"), "compression": "gzip"}, "limit"),
])
def test_datasets_that_cannot_be_read(creation, expected):
    with h5py.File("data.h5", "w") as f:
        f.create_dataset("x", **creation)
        f["y"] = Y
    assert expected in refusal()


def test_pandas_is_refused_with_the_command():
    with h5py.File(write_hdf5(**{"frame/block0_values": FLAT}), "a") as f:
        f["frame"].attrs["pandas_type"] = np.bytes_("frame")
    said = refusal()
    assert "holds frame as a pandas HDFStore" in said and "ffnn.prepare(pandas.read_hdf(" in said


def test_damaged_files():
    with h5py.File("data.h5", "w") as f:
        f["y"] = Y
        start = f.create_dataset("x", data=X, fletcher32=True).id.get_chunk_info(0).byte_offset
    content = bytearray(Path("data.h5").read_bytes())
    content[start] ^= 1
    Path("data.h5").write_bytes(content)
    assert "is damaged" in refusal()
    Path("data.h5").write_bytes(content[:-100])
    assert "cut short" in refusal()
