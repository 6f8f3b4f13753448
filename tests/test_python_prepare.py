"""ffnn.prepare, and the line that the programs give for the formats that need it."""

import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from package import PATH, QUICK, arrays, assert_same_model, ffnn, table, train
from support import environment, run


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("ffnn.datasets.PART_VALUES", 500)


def test_a_frames_dataset_gives_the_frames_model():
    X, y = table()
    X = X.astype({"count": "category"}).assign(took=[[1]] * 300)
    weights = 1 + np.arange(300) % 3
    ffnn.prepare(X, "data.h5", y, weights, ignore="took")
    train("data.h5", **QUICK)
    assert_same_model(ffnn.Regressor(**QUICK, ignore="took").fit(X, y, weights))


def test_parquet_is_read_in_parts_and_again_if_a_late_row_needs_it():
    pytest.importorskip("pyarrow")
    X, y = table(700)
    X["late"] = ["1"] * 300 + ["one", "two"] * 200
    stored = X.assign(price=y, tags=[[1]] * 700).set_index(np.arange(700)[::-1] ** 2)
    stored.to_parquet("t.pq", row_group_size=90)
    ffnn.prepare(Path("t.pq"), "data.h5", target="price", ignore="tags")
    train("data.h5", **QUICK)
    assert_same_model(ffnn.Regressor(**QUICK).fit(X, y))


def test_a_fault_in_a_later_part_is_raised_and_leaves_no_file():
    parquet = pytest.importorskip("pyarrow.parquet")
    pd.DataFrame({"a": np.arange(3000) / 7}).to_parquet("t.pq", row_group_size=1000)
    with open("t.pq", "r+b") as file:
        file.seek(parquet.read_metadata("t.pq").row_group(2).column(0).data_page_offset)
        file.write(bytes(20))
    with pytest.raises(OSError, match="page header"):
        ffnn.prepare("t.pq", "data.h5")
    assert [path.name for path in Path().iterdir()] == ["t.pq"]


@pytest.mark.parametrize("form", ["arrays", "pair", "npy", "npz"])
@pytest.mark.parametrize("kind", ["pictures", "counts"])
def test_arrays_keep_their_types(form, kind):
    X, y = arrays(width=64)
    weights = 1 + np.arange(300) % 3
    if kind == "pictures":
        X, y = (128 + 30 * X).clip(0, 255).astype("u1"), np.where(y > 0, "cat", "dog")
    else:
        X, y = np.asfortranarray(X), np.rint(100 * y).astype(int)
    np.save("x.npy", X.reshape(-1, 8, 8))
    np.save("y.npy", y)
    np.savez("all.npz", y=y, x=X, weight=weights)
    data, *more = {"arrays": (X, y, weights), "pair": ((X, y), None, weights),
                   "npy": ("x.npy", "y.npy", weights), "npz": ("all.npz",)}[form]
    ffnn.prepare(data, "data.h5", *more)
    train("data.h5", **QUICK)
    estimator = ffnn.Classifier if kind == "pictures" else ffnn.Regressor
    assert_same_model(estimator(**QUICK).fit(X, y, weights))


@pytest.mark.parametrize("ending", ["npy", "parquet"])
def test_the_line_in_the_refusal_works_for_any_name(ending):
    X, y = arrays()
    name = f"it's $(touch a) `touch b`; \"--lr\" \\.{ending}"
    if ending == "npy":
        np.save(name, np.column_stack([X, y]))
    else:
        pytest.importorskip("pyarrow")
        pd.DataFrame(np.column_stack([X, y])).rename(columns="x[{}]".format).to_parquet(name)
    line = run("ffnn_train", name, code=2).stderr.splitlines()[-1]
    subprocess.run(f'python3() {{ {shlex.quote(sys.executable)} "$@"; }}\n{line}', shell=True,
                   check=True, env=environment(PYTHONPATH=PATH))
    assert not Path("a").exists() and not Path("b").exists()
    train("data.h5", target="x[4]", **QUICK)
    assert (ffnn.load("ffnn-run").predict(X) == ffnn.Regressor(**QUICK).fit(X, y).predict(X)).all()


def test_mistakes_are_refused_and_replace_nothing(capfd):
    X, y = arrays()
    ffnn.Regressor(**QUICK).fit(X, y).save("model.h5")
    np.save("x.npy", X)
    np.save("objects.npy", X.astype(object))
    for arguments, options, error, message in [
            ((X, "model.h5", y), {}, ValueError, "is an ffnn-model file, and is not replaced"),
            (("x.npy", "x.npy"), {}, ValueError, "also an input"),
            (("objects.npy", "data.h5"), {}, ValueError, "[Oo]bject"),
            ((X, "data.h5", y[1:]), {}, ValueError, "x has 300, y has 299"),
            ((X[:0], "data.h5"), {}, ValueError, "no rows"),
            ((X, "data.h5"), dict(target="z"), ValueError, "no column 'z' for target"),
            ((X, "data.h5"), dict(epochs=1), TypeError, "unexpected keyword"),
            ((X, "no/data.h5", y), {}, (OSError, ValueError), "no/data.h5")]:
        with pytest.raises(error, match=message):
            ffnn.prepare(*arguments, **options)
    assert sorted(path.name for path in Path().iterdir()) == ["model.h5", "objects.npy", "x.npy"]
    assert capfd.readouterr() == ("", "")
