"""Trains and predicts with the package that is installed under the folder given. A second
argument, --pip, says that pip built it, and so left out the CSV reader."""

import sys
from pathlib import Path

import numpy as np

import ffnn

package = Path(ffnn.__file__).parent
assert Path(sys.argv[1]) in package.parents and (package / "py.typed").exists(), package
x = np.arange(500.0)
ffnn.Classifier(trials=False, hidden=[16]).fit({"x": x}, np.where(x > 250, "right", "left")).save(
    "model.h5")
assert ffnn.load("model.h5").predict({"x": [10, 490]}).tolist() == ["left", "right"]
ffnn.prepare({"x": x}, "data.h5")
Path("table.csv").write_text("x,y\n1,2\n3,4\n")
try:
    ffnn.prepare("table.csv", "table.h5")
    assert "--pip" not in sys.argv, "pip's build has a CSV reader"
except ValueError as error:
    assert "--pip" in sys.argv and "pandas.read_csv" in str(error), error
print("ffnn", ffnn.__version__, "works in", package)
