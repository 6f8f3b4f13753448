"""IDX images and labels."""

import gzip
import struct

import h5py
import numpy as np
import pytest

from support import run
from table_files import assert_predicts_from, train, train_linear, write

CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
IMAGES = np.random.default_rng(0).integers(0, 120, (30, 3, 4))
LABELS = np.arange(30) % 15


def idx(array, kind="u1"):
    header = struct.pack(f">HBB{array.ndim}I", 0, CODES[kind], array.ndim, *array.shape)
    return header + array.astype(">" + kind).tobytes()


def files(images=idx(IMAGES), labels=idx(LABELS)):
    return write(gzip.compress(images), "images.gz"), "--labels", write(labels, "labels")


@pytest.mark.parametrize("kind", CODES)
def test_conversion_keeps_values_shape_and_type(kind):
    run("ffnn_prepare", *files(idx(IMAGES, kind)), "-o", "data.h5")
    with h5py.File("data.h5") as f:
        assert f["x"].dtype == kind
        np.testing.assert_array_equal(f["x"], IMAGES)
        np.testing.assert_array_equal(f["y"], LABELS)


def test_labels_are_classes_however_many():
    train(*files())
    with h5py.File("ffnn-run/model.h5") as f:
        assert f["layers"][max(f["layers"])]["bias"].shape == (15,)


def test_images_are_predicted_in_place():
    train_linear(*files())
    assert_predicts_from(IMAGES, "images.gz")


@pytest.mark.parametrize("change, expected", [
    ({"images": idx(IMAGES)[:-1]}, "cut short"),
    ({"images": idx(IMAGES) + b"more"}, "holds more"),
    ({"labels": idx(LABELS[1:])}, "30 images but labels has 29"),
    ({"labels": b"1\n2\n3\n"}, "not an IDX file"),
    ({"images": idx(LABELS), "labels": idx(IMAGES)}, "swap them"),
    ({"images": struct.pack(">HBB3I", 0, 8, 3, 30, 2**31, 2**31)}, "limit"),
])
def test_bad_files(change, expected):
    assert expected in run("ffnn_prepare", *files(**change), "-o", "data.h5", code=2).stderr


def test_training_asks_for_the_labels():
    assert "--labels" in train(files()[0], code=2).stderr
