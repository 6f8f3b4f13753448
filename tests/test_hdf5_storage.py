"""HDF5's ways to keep values elsewhere, or nowhere: chunks, links and virtual datasets."""

import os
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import run
from table_files import assert_predicts_from, predict, train, train_linear, write, write_hdf5

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
Y = RNG.normal(size=40)


def refusal(*options, **settings):
    return train("data.h5", *options, code=2, **settings).stderr


def write_virtual(parts=2, path="data.h5", mapped=None, fill=None):
    """x is made of the datasets x in the files 0.h5, 1.h5, ... beside it."""
    rows = len(X) // parts
    layout = h5py.VirtualLayout(X.shape, "f8")
    for i in range(mapped or parts):
        write_hdf5(Path(path).with_name(f"{i}.h5"), x=X[i * rows:][:rows])
        layout[i * rows:(i + 1) * rows] = h5py.VirtualSource(f"{i}.h5", "x", (rows, 3))
    with h5py.File(path, "w") as f:
        f.create_virtual_dataset("x", layout, fillvalue=fill)
        f["y"] = Y
    return path


def write_half(path, rows, **creation):
    with h5py.File(path, "w") as f:
        f.create_dataset("x", (rows, 3), "f8", chunks=(5, 3), **creation)[:10] = X[:10]
        f["y"] = Y


def test_sources_are_found_beside_the_virtual_dataset():
    Path("folder").mkdir()
    train_linear(write_virtual(path="folder/data.h5"))
    assert_predicts_from(X, "folder/data.h5")


@pytest.mark.parametrize("spoil, expected", [
    (lambda: os.remove("1.h5"), "1.h5, which cannot be found"),
    (lambda: write("no", "1.h5"), "1.h5, which cannot be opened"),
    (lambda: write_hdf5("1.h5", other=Y), "'x' in 1.h5, which cannot be opened"),
    (lambda: write_hdf5("1.h5", x=X[:15]), "no longer has the shape"),
    (lambda: write_half("1.h5", 20), "'x' in 1.h5, which has parts that were never written"),
    (lambda: write_virtual(mapped=1), "60 values that were never written"),
], ids=range(6))
def test_absent_parts_of_a_virtual_dataset(spoil, expected):
    write_virtual()
    spoil()
    assert expected in refusal()


def test_a_growing_virtual_dataset_with_a_short_source():
    layout, everything = h5py.VirtualLayout(X.shape, "f8", (None, 3)), np.s_[:h5py.h5s.UNLIMITED]
    for i in range(3):
        with h5py.File(f"{i}.h5", "w") as f:
            f.create_dataset("x", data=X[:, i], maxshape=[None])
        source = h5py.VirtualSource(f"{i}.h5", "x", (40,), maxshape=(None,))
        layout[everything, i] = source[everything]
    with h5py.File(write_hdf5(y=Y), "a") as f:
        f.create_virtual_dataset("x", layout)
    train_linear("data.h5")
    assert_predicts_from(X, "data.h5")
    write_hdf5("1.h5", x=X[:30, 1])
    assert "shorter than the others" in refusal()


def test_more_sources_than_open_files():
    def limit(hard):
        return lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, hard))

    train_linear(write_virtual(40))
    assert predict("data.h5", preexec_fn=limit(256)) == predict(write_hdf5("whole.h5", x=X))
    refused = run("ffnn_predict", "ffnn-run", "data.h5", preexec_fn=limit(32), code=2)
    assert "more source files than may be open" in refused.stderr


@pytest.mark.parametrize("compression", [None, "gzip"])
def test_unwritten_chunks(compression):
    write_half("data.h5", 40, compression=compression)
    assert "never written (6 of its 8 chunks)" in refusal()


@pytest.mark.parametrize("fill, options", [(np.nan, []), (-999, ["--missing", "-999"])])
def test_unwritten_chunks_that_read_as_missing(fill, options):
    write_half("data.h5", 40, fillvalue=fill)
    train("data.h5", *options)
    holed = write_hdf5("holed.h5", x=np.where(np.arange(40)[:, None] < 10, X, np.nan))
    assert predict("data.h5") == predict(holed)


def test_external_storage():
    with h5py.File("data.h5", "w") as f:
        f.create_dataset("x", data=X, external=[("x.raw", 0, h5py.h5f.UNLIMITED)])
        f["y"] = Y
    train_linear("data.h5")
    assert_predicts_from(X, "data.h5")
    os.truncate("x.raw", 900)
    assert "x.raw, which is cut short" in refusal()


@pytest.mark.parametrize("link", ["hard", "soft", "group"])
@pytest.mark.parametrize("target", ["named/y", "raw/y"])
def test_a_link_is_another_name(link, target):
    with h5py.File(write_hdf5(**{"raw/a": X, "raw/y": Y}), "a") as f:
        f["raw/loop"] = h5py.SoftLink("/")
        if link == "group":
            f["named"] = h5py.SoftLink("/raw")
        else:
            f["named/y"] = f["raw/y"] if link == "hard" else h5py.SoftLink("/raw/y")
    train_linear("data.h5", "--target", target)
    assert_predicts_from(X, "data.h5")


def test_linked_groups_and_broken_links():
    write_hdf5("side.h5", **{"g/c": X[:, 2]})
    write_hdf5(a=X[:, :2], t=Y, more=h5py.ExternalLink("side.h5", "/g"))
    train_linear("data.h5", "--target", "t")
    assert_predicts_from(X, "data.h5")
    os.remove("side.h5")
    assert "'more' is a link to /g in side.h5" in refusal("--target", "t")
    train("data.h5", "--target", "t", "--ignore", "more")


def test_what_only_a_newer_hdf5_reads():
    with h5py.File(write_hdf5(x=X, y=Y, z=Y.astype("f4")), "r") as f:
        header = h5py.h5o.get_info(f["z"].id).addr
    content = bytearray(Path("data.h5").read_bytes())
    content[content.index(b"\x11\x20\x1f\x00\x04", header)] = 0xf1  # version 15 of the datatype
    write(bytes(content), "data.h5")
    train("data.h5")
    assert "'z' needs a newer HDF5" in refusal("--features", "z")
    content[8] = 9  # the superblock's version
    write(bytes(content), "data.h5")
    assert "needs a newer HDF5" in refusal()


def test_a_band_of_chunks_too_large_for_memory():
    x = RNG.integers(0, 4, (110_000, 60), "i1")
    with h5py.File("data.h5", "w") as f:
        f.create_dataset("x", data=x, dtype="f8", chunks=(109_000, 7), compression=1)
    train_linear(write_hdf5("small.h5", x=x[:40], y=Y))
    assert_predicts_from(x, "data.h5")
    failed = run("ffnn_predict", "ffnn-run", "data.h5", env={"TMPDIR": "nowhere"}, code=1)
    assert "set TMPDIR" in failed.stderr


@pytest.mark.parametrize("kind", ["i2", ">i2", "f2", "f4", "f8"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_gzip_chunks_of_every_type(kind, shuffle):
    x = RNG.integers(-99, 99, (2500, 3))
    with h5py.File("data.h5", "w") as f:
        stored = f.create_dataset("x", data=x, dtype=kind, chunks=(1100, 2), compression=1,
                                  shuffle=shuffle)
        stored.id.write_direct_chunk((0, 0), x[:1100, :2].astype(kind).tobytes(), filter_mask=3)
        f["y"] = x[:, 0]
    train_linear("data.h5")
    assert_predicts_from(x, "data.h5")


def test_a_damaged_gzip_chunk():
    with h5py.File(write_hdf5(y=np.arange(2000.5)), "a") as f:
        stored = f.create_dataset("x", data=RNG.random(2001), chunks=(2001,), compression=1)
        start = stored.id.get_chunk_info(0).byte_offset
    content = bytearray(Path("data.h5").read_bytes())
    content[start + 5000] ^= 1
    write(bytes(content), "data.h5")
    assert "is damaged" in refusal()


def test_long_labels_stay_apart():
    labels = 2**60 + np.arange(40) % 3
    train(write_hdf5(x=X, y=labels))
    assert list(predict("data.h5"))[1:] == [f"p_{label}" for label in labels[:3]]
    train(write_hdf5(x=X, y=2**60 + np.arange(40) * 10**12))
    assert list(predict("data.h5")) == ["y"]


def write_matlab(**arrays):
    with h5py.File("data.h5", "w", userblock_size=512) as f:
        for name, values in arrays.items():
            f[name] = values.T
            f[name].attrs["MATLAB_class"] = np.bytes_("double")
    return "data.h5"


def test_matlab_with_samples_in_columns():
    train_linear(write_matlab(x=X.T, y=Y[None]), "--transpose")
    assert_predicts_from(X, "data.h5", "--transpose")


def test_a_sparse_matrix_is_no_columns():
    with h5py.File(write_matlab(a=X, t=Y[:, None]), "a") as f:
        f.update({"S/data": Y, "S/ir": np.arange(40), "S/jc": [0, 40]})
        f["S"].attrs["MATLAB_sparse"] = 40
    assert "'S' is a sparse MATLAB matrix" in refusal("--target", "t")
    train("data.h5", "--target", "t", "--ignore", "S")


def test_keep_takes_slashes_and_globs():
    columns = {"km/h": 1, "km": 2, "km//s": 3, "y": 4}
    train(write(",".join(columns) + "\n1,2,3,4\n5,6,7,8.5\n"), "--target", "y")
    assert list(predict("table.csv", "--keep", "km*")) == list(columns)
    run("ffnn_predict", "ffnn-run", "table.csv", "--keep", "km*", "-o", "out.h5")
    with h5py.File("out.h5") as f:
        assert [f[name][0] for name in ["km/h", "input_km", "km__s"]] == [b"1", b"2", b"3"]
