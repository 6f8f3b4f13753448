"""Making data for ffnn_train, running it, and reading what it leaves behind."""

import csv
import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import run, unwrap

PAUSED = 75


def each_case(*cases):
    """Runs a test once for each dict, as its argument `case`."""
    names = [",".join(f"{name}={value}" for name, value in case.items()) for case in cases]
    return pytest.mark.parametrize("case", cases, ids=names)


def write_hdf5(path, **datasets):
    with h5py.File(path, "w") as file:
        for name, values in datasets.items():
            file[name] = values
    return path


def held_copy(path):
    """The same rows in another file, since a file cannot be both trained on and held out."""
    return shutil.copy(path, "held-" + Path(path).name)


def write_csv(path, **columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values())])
    return path


def read_arrays(path, group="/"):
    """Every dataset under a group, by its name there: in /layers, "0/weight" and so on."""
    with h5py.File(path) as file:
        names = []
        file[group].visit(names.append)
        found = {name: file[group][name] for name in names}
        return {name: item[()] for name, item in found.items() if isinstance(item, h5py.Dataset)}


def assert_identical(actual, expected):
    """Two results of read_arrays have the same bits."""
    assert actual.keys() == expected.keys() and expected
    for name, values in expected.items():
        np.testing.assert_array_equal(actual[name], values, err_msg=name)


def assert_close(actual, expected, tolerance=2e-5):
    """Two results of read_arrays differ by no more than rounding."""
    assert actual.keys() == expected.keys() and expected
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, rtol=tolerance, atol=tolerance,
                                   equal_nan=False, err_msg=name)


class Run:
    """A run folder, with what the trainer printed."""

    def __init__(self, folder, stdout="", stderr=""):
        self.folder, self.stdout, self.stderr = Path(folder), unwrap(stdout), stderr
        self.model, self.checkpoint = self.folder / "model.h5", self.folder / "checkpoint.h5"

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def settings(self):
        return json.loads((self.folder / "settings.json").read_text())

    @property
    def history(self):
        """metrics.csv by column. An empty cell is NaN."""
        with open(self.folder / "metrics.csv", newline="") as file:
            header, *rows = csv.reader(file)
        return {name: np.array([float(row[i] or "nan") for row in rows])
                for i, name in enumerate(header)}

    @property
    def weights(self):
        """The last step's, which need not be the best model's."""
        return read_arrays(self.checkpoint, "layers")

    @property
    def description(self):
        with h5py.File(self.model) as file:
            return json.loads(file["description"][()])

    def predict(self, data, *arguments):
        """ffnn_predict's HDF5 output: "prediction", and for classes "probability"."""
        output = self.folder.with_name(self.folder.name + "-predictions.h5")
        run("ffnn_predict", self.folder, data, "-o", output, *arguments)
        return read_arrays(output)

    def evaluate(self, data, *arguments):
        return json.loads(run("ffnn_eval", self.folder, data, "--json", *arguments).stdout)


def flags(**settings):
    """Options from keywords: batch_size=8 is --batch-size 8, and layer_norm=True --layer-norm."""
    words = []
    for name, value in settings.items():
        if value is not None and value is not False:
            words += ["--" + name.replace("_", "-")] + ([] if value is True else [value])
    return words


def train(*arguments, out="run", code=0, ranks=None, env=None, **settings):
    """Runs ffnn_train into the folder `out`, and checks its exit code. Trials take ten times as
    long as the run, so there are none unless a test asks: `trials=None` is the user's default."""
    settings.setdefault("trials", "off")
    result = run("ffnn_train", *arguments, *flags(out=out, **settings),
                 code=code, ranks=ranks, env=env)
    return Run(out, result.stdout, result.stderr)


def refusal(*arguments, **settings):
    """The message with which ffnn_train turns down a command."""
    return train(*arguments, code=2, **settings).stderr
