"""Files of every released format version still load, predict and resume."""

import csv
import shutil

import numpy as np
import pytest

from jobs import resume
from runs import PAUSED, Run, assert_close, read_arrays, train
from support import ROOT, run

pytestmark = pytest.mark.parametrize("kept", [ROOT / "tests" / "fixtures" / "v1"], ids=["v1"])


@pytest.mark.parametrize("data", ["table.csv", "data.h5"])
def test_the_model_predicts_what_it_did(kept, data):
    actual, recorded = (np.array(list(csv.reader(text.splitlines()))) for text in (
        run("ffnn_predict", kept / "model.h5", kept / data).stdout,
        (kept / "predictions.csv").read_text()))
    assert list(actual[0]) == list(recorded[0]) and list(actual[:, 0]) == list(recorded[:, 0])
    np.testing.assert_allclose(actual[1:, 1:].astype(float), recorded[1:, 1:].astype(float),
                               atol=1e-5)


def test_the_checkpoint_ends_as_it_did(kept):
    resumed = resume(kept / "checkpoint.h5", kept / "data.h5", out="run")
    assert resumed.summary["resumes"] == [10] and resumed.stderr == ""
    assert_close({**resumed.history, "seconds": 0}, {**Run(kept).history, "seconds": 0}, 1e-4)
    assert_close(read_arrays(resumed.model, "layers"), read_arrays(kept / "model.h5", "layers"),
                 1e-3)


def test_a_model_of_netcdf_predicts_what_it_did(kept):
    actual = run("ffnn_predict", kept / "netcdf/model.h5", kept / "netcdf/data.nc").stdout
    recorded = np.loadtxt(kept / "netcdf/predictions.csv", skiprows=1)
    np.testing.assert_allclose(np.array(actual.split()[1:], float), recorded, atol=1e-5)


def test_a_run_on_netcdf_ends_as_it_did(kept):
    data = kept / "netcdf/data.nc"
    resume(kept / "netcdf/checkpoint.h5", data, out="run", stop_after=12, code=PAUSED)
    resumed = resume("run", data, out="run")
    assert resumed.summary["resumes"] == [10, 12]
    assert_close(read_arrays(resumed.model, "layers"),
                 read_arrays(kept / "netcdf/model.h5", "layers"), 1e-3)


def test_the_same_command_goes_on_with_bounded_partial_targets_many_levels_and_dates(kept):
    kept = kept / "bounded"
    shutil.copytree(kept, "run", ignore=shutil.ignore_patterns("model.h5", "table.csv"))
    resumed = train(kept / "table.csv", target="y,z", output_activation="softplus", hidden="3",
                    epochs=2, trials=None)
    assert resumed.summary["resumes"] == [5]
    assert_close(read_arrays(resumed.model, "layers"), read_arrays(kept / "model.h5", "layers"),
                 1e-3)
