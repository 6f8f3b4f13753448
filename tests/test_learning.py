"""Whole runs that must learn: the textbook case, the built-in example, and ordered data."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from runs import Run, train, write_csv, write_hdf5
from support import IS_OPEN_MPI, ROOT, run

XOR = dict(a=[0, 0, 1, 1], b=[0, 1, 0, 1], y=[0, 1, 1, 0])


def test_the_textbook_example_in_the_docs_learns_xor():
    section = (ROOT / "docs" / "maths.md").read_text().partition("## The textbook case")[2]
    table, commands = re.findall(r"```\w*\n(.*?)```", section, re.DOTALL)[:2]
    Path("xor.csv").write_text(table)
    training, predicting = commands.replace("\\\n", "").splitlines()
    run(*shlex.split(training))
    predictions = run(*shlex.split(predicting)).stdout.split()[1:]
    np.testing.assert_allclose(np.array(predictions, float), XOR["y"], atol=0.05)


def test_xor_is_learnt_with_no_options():
    xor = train(write_csv("xor.csv", **XOR), target="y")
    assert xor.summary["validation_rows"] == 0
    assert list(xor.predict("xor.csv")["prediction"].flat) == XOR["y"]


@pytest.mark.alone
def test_bare_mpirun_trains_the_example():
    # MPICH's ranks spin while they wait, so more of them than cores would take for ever.
    ranks = 8 if IS_OPEN_MPI else 2
    assert "built-in" in run("ffnn_train", ranks=ranks).stdout
    summary = Run("ffnn-example").summary
    assert (summary["status"], summary["ranks"]) == ("finished", ranks)
    assert summary["validation"]["accuracy"] > 0.95


def test_a_bare_command_prefers_ffnn_json():
    settings = dict(data=write_csv("xor.csv", **XOR), target="y", epochs=3)
    Path("ffnn.json").write_text(json.dumps(settings))
    assert "ffnn.json" in run("ffnn_train").stdout
    assert Run("ffnn-run").summary["epoch"] == 3


def surface(x):
    return np.sin(3 * x[:, 0]) * np.cos(2 * x[:, 1])


def in_order(order, rng):
    """4,096 rows: at batch 64, a stratum is as long as a period of the data, or a grid line."""
    x = rng.uniform(-1, 1, (4096, 2))
    if order == "gridded":
        line = np.linspace(-1, 1, 64)
        return np.column_stack([np.repeat(line, 64), np.tile(line, 64)])
    x = x[surface(x).argsort()]
    return x if order == "sorted" else x.reshape(8, -1, 2).swapaxes(0, 1).reshape(-1, 2)


def held_out_loss(name, x, target, **settings):
    held = np.random.default_rng(1).uniform(-1, 1, (2000, 2))
    return train(write_hdf5(f"{name}.h5", x=x, y=target(x)), out=name, preset="plain",
                 test_data=write_hdf5("held.h5", x=held, y=target(held)), hidden="32,32",
                 activation="tanh", optimizer="adamw", lr=0.03, schedule="cosine", batch_size=64,
                 epochs=15, **settings).summary["test"]["loss"]


@pytest.mark.parametrize("order", ["sorted", "periodic", "gridded"])
def test_ordered_data_trains_as_well_as_a_shuffled_copy(order):
    rng = np.random.default_rng(0)
    x = in_order(order, rng)
    shuffled = held_out_loss("shuffled", rng.permutation(x), surface)
    # The surface's variance is 0.2, and either loss moves between 1e-4 and 6e-4 with the seed.
    assert held_out_loss("ordered", x, surface) < shuffled + 1e-3 < 2e-3


@pytest.mark.parametrize("ranks", [None, 4])
def test_a_file_sorted_by_class_trains_as_well_as_a_shuffled_copy(ranks):
    def band(x):
        return np.digitize(surface(x), [-0.3, 0, 0.3])

    rng = np.random.default_rng(0)
    x = in_order("sorted", rng)
    shuffled = held_out_loss("shuffled", rng.permutation(x), band)
    assert held_out_loss("ordered", x, band, ranks=ranks) < 1.25 * shuffled < 0.4
