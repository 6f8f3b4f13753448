"""What ffnn 0.1.0 began on a CSV file goes on with the columns and categories that it had.

Today's rules would find other ones in fixtures/v1/text/text.csv: fewer towns, a category for zip,
a date for month, a number for clock, and doubt about the years in born. ffnn 0.1.0 made the other
files there with the command below, first with `--stop-after 9` and then to the end.
"""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

from runs import Run, assert_close, read_arrays
from support import ROOT, run

KEPT = ROOT / "tests" / "fixtures" / "v1" / "text"
COMMAND = ("ffnn_train text.csv --target y --validation-data held-out.csv --hidden 4 --epochs 4 "
           "--batch-size 8 --threads 1 --out run")


@pytest.mark.parametrize("has_conversion", [True, False])
def test_the_same_command_ends_as_it_did(has_conversion):
    Path("run").mkdir()
    shutil.copy(KEPT / "checkpoint.h5", "run")
    for name in ["text.csv", "held-out.csv"]:
        shutil.copy(KEPT / name, name)
    packed, = KEPT.glob("data-*.h5.gz")
    if has_conversion:
        Path("run", packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))
    run(*COMMAND.split())
    resumed = Run(Path("run"))
    assert resumed.summary["resumes"] == [9]
    assert [path.name for path in Path("run").glob("data-*")] == [packed.stem]
    assert_close({**resumed.history, "seconds": 0}, {**Run(KEPT).history, "seconds": 0}, 1e-4)
    assert_close(read_arrays(resumed.model, "layers"), read_arrays(KEPT / "model.h5", "layers"),
                 1e-3)


def test_the_model_matches_its_categories_as_it_did():
    printed = run("ffnn_predict", KEPT / "model.h5", KEPT / "held-out.csv").stdout
    np.testing.assert_allclose(np.loadtxt(printed.splitlines(), skiprows=1),
                               np.loadtxt(KEPT / "predictions.csv", skiprows=1), atol=1e-5)
