"""Making data files, and seeing what ffnn reads in them."""

import csv
import io
from pathlib import Path

import h5py
import numpy as np

import runs
from support import run


def write(content, name="table.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def table(**columns):
    rows = [columns, *zip(*columns.values())]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def prepared_columns(path="data.h5"):
    """A prepared dataset's columns as lists of numbers or text, with None where missing."""
    columns = {}
    with h5py.File(path) as f:
        matrix = f["values"][:]
        for i, (name, kind) in enumerate(zip(f["columns"].asstr()[:], f["kinds"].asstr()[:])):
            values = [None if np.isnan(value) else value for value in matrix[:, i].tolist()]
            if kind == "code":
                levels = f[f"levels/{i}"].asstr()[:]
                values = [None if code is None else levels[int(code)] for code in values]
            columns[name] = list(f[f"text/{i}"].asstr()[:]) if kind == "text" else values
    return columns


def summary(content, *options, **settings):
    """What ffnn_prepare prints about a CSV file, which it converts to data.h5."""
    return run("ffnn_prepare", write(content), "-o", "data.h5", *options, **settings).stdout


def read(content, *options, **settings):
    summary(content, *options, **settings)
    return prepared_columns()


def refusal(content, *options):
    message = run("ffnn_prepare", write(content), "-o", "data.h5", *options, code=2).stderr
    assert not list(Path().glob("data.h5*"))
    return message


def write_hdf5(name="data.h5", **datasets):
    return runs.write_hdf5(name, **datasets)


def train(*arguments, **settings):
    """Trains briefly into ffnn-run."""
    return run("ffnn_train", *arguments, "--epochs", 2, "--threads", 1, "--fresh",
               "--trials", "off", **settings)


def predict(*arguments, **settings):
    """The columns that ffnn_predict prints, as lists of text."""
    output = run("ffnn_predict", "ffnn-run", *arguments, **settings).stdout
    header, *rows = csv.reader(io.StringIO(output))
    return {name: [row[i] for row in rows] for i, name in enumerate(header)}


def train_linear(*arguments, **settings):
    """A linear model of the raw inputs, whose weights stay as they started."""
    return train(*arguments, "--preset", "plain", "--hidden", "none", "--task", "regression",
                 "--lr", 1e-12, "--batch-size", "all", **settings)


def assert_predicts_from(expected, *arguments):
    """The linear model's predictions show exactly which inputs it was given."""
    with h5py.File("ffnn-run/model.h5") as f:
        weight, bias = f["layers/0/weight"][:], f["layers/0/bias"][:]
    rows = np.asarray(expected, float).reshape(len(expected), -1)
    found = np.array(list(predict(*arguments).values()), float).T
    np.testing.assert_allclose(found, rows @ weight.T + bias, atol=1e-5 * np.abs(rows).max())
