"""ffnn_predict: matching rows to a model, and writing what it predicts."""

import os
from pathlib import Path

import h5py
import numpy as np
import pytest

from support import run
from table_files import assert_predicts_from, predict, train, train_linear, write, write_hdf5

HEADER = "size,zone,open,day,y\n"
ROWS = [f"{i / 4},{['01', '02', 'A'][i % 3]},{['no', 'yes'][i % 2]},2024-01-{1 + i % 28:02},"
        f"{['cat', '=dog()'][i % 5 > 1]}\n" for i in range(60)]
X = np.random.default_rng(0).normal(size=(20, 3))


@pytest.fixture
def trained():
    """A classifier of every kind of column, and its predictions for the training rows."""
    train(write(HEADER + "".join(ROWS), "train.csv"), "--target", "y", "--categorical", "zone")
    return predict("train.csv")


def row_of(columns, row):
    return {name: values[row:row + 1] for name, values in columns.items()}


def test_classes_and_their_probabilities(trained):
    assert list(trained) == ["prediction", "p_=dog()", "p_cat"]
    dog, cat = np.array(trained["p_=dog()"], float), np.array(trained["p_cat"], float)
    np.testing.assert_allclose(dog + cat, 1, atol=1e-6)
    assert trained["prediction"] == list(np.where(cat > dog, "cat", "'=dog()"))


def test_one_row_is_read_by_the_kinds_of_the_model(trained):
    for text in [HEADER + ROWS[1], "extra;DAY;Open;Zone;Size\nu;2.1.2024;TRUE;2;0,25\n"]:
        assert predict(write(text)) == row_of(trained, 1)
        run("ffnn_prepare", "table.csv", "-o", "data.h5")
        assert predict("data.h5") == row_of(trained, 1)
    write_hdf5(size=[0.25], zone=[b"02"], open=[True], day=[b"2024-01-02"])
    assert predict("data.h5") == row_of(trained, 1)


def test_unknown_and_missing_values_are_counted(trained):
    write(HEADER + "1,Z,no,2024-01-01,\n,,,,\n,Y,no,2024-01-01,\n")
    result = run("ffnn_predict", "ffnn-run", "table.csv")
    assert "2 values were a category unseen" in result.stderr
    assert "1 row was empty" in result.stderr
    assert "1 value was missing" in result.stderr and "nan" not in result.stdout


@pytest.mark.parametrize("text, expected", [
    ("size,open,day\n1,no,2024-01-01\n", "no column 'zone'"),
    (HEADER + ROWS[0] + "big,A,no,2024-01-01,\n", "line 3, column 'size': 'big' is not a number"),
    (HEADER + "1,A,no,20240101,\n", "is not a date"),
    (HEADER + "inf,A,no,2024-01-01,\n", "infinite"),
    ("1,A,no,2024-01-01\n", "no header"),
])
def test_a_refusal_leaves_the_old_output(trained, text, expected):
    for output in ["out.csv", "out.h5"]:
        write("old", output)
        result = run("ffnn_predict", "ffnn-run", write(text), "-o", output, code=2)
        assert expected in result.stderr
        assert [path.read_text() for path in Path().glob(output + "*")] == ["old"]


def test_blocks_match_other_shapes_and_csv():
    train_linear(write_hdf5(x=X, y=X[:, 0]))
    rows = "".join(",".join(map(repr, row)) + "\n" for row in X.tolist())
    assert_predicts_from(X, write(rows))
    assert_predicts_from(X, write("0,1,2\n" + rows), "--header")
    assert "--header" in run("ffnn_predict", "ffnn-run", "table.csv", code=2).stderr
    assert_predicts_from(X[:, ::-1], write("x[2],x[1],x[0]\n" + rows))
    assert_predicts_from(X, write_hdf5(x=X.reshape(20, 3, 1)))
    assert_predicts_from(X, write_hdf5(x=-X, x_test=X), "--features", "x_test")
    for path, expected in [(write("1,2\n"), "x[0]"), (write_hdf5(x=X[:, :2]), "the model has 3")]:
        assert expected in run("ffnn_predict", "ffnn-run", path, code=2).stderr


def test_a_model_of_numbered_columns_needs_no_target_column():
    train_linear(write("0.5,1,2\n1.5,3,4\n"), "--no-header", "--target", 1)
    assert_predicts_from([[5, 6]], write("5,6\n"))
    assert_predicts_from([[5, 6]], write("0,5,6\n"))


def test_kept_columns_are_exact_and_safe():
    train_linear(write("a,y\n1,2\n3,4\n"), "--target", "y")
    ids = ["007", "12345678901234567890", "-1.50", " a ", 'b,"c"\nd', "", "NA", "=1+1", "@x", "-x"]
    write("id,a,y\n" + "".join('"{}",1,9\n'.format(text.replace('"', '""')) for text in ids))
    found = predict("table.csv", "--keep", "id,y")
    assert list(found) == ["id", "input_y", "y"]
    assert found["id"] == ids[:7] + ["'" + text for text in ids[7:]]
    run("ffnn_predict", "ffnn-run", "table.csv", "--keep", "id", "-o", "out.h5")
    with h5py.File("out.h5") as f:
        assert list(f["id"].asstr()) == ids
    run("ffnn_prepare", write(f"id,a\n{ids[0]},1\n{ids[1]},2\n"), "-o", "data.h5")
    assert predict("data.h5", "--keep", "id")["id"] == ids[:2]


def test_kept_numbers_are_exact():
    train_linear(write_hdf5(x=X, y=X[:, 0]))
    kept = {"low": -2**63 + np.arange(20), "high": np.uint64(2**64 - 1) - np.arange(20, dtype="u8"),
            "real": X[:, 1] * 10.0 ** np.arange(-200, 200, 20), "single": X[:, 2].astype("f4")}
    options = [write_hdf5(x=X, **kept), "--keep", ",".join(kept)]
    found = predict(*options)
    run("ffnn_predict", "ffnn-run", *options, "-o", "out.h5")
    with h5py.File("out.h5") as f:
        for name, values in kept.items():
            np.testing.assert_array_equal(np.array(found[name]).astype(values.dtype), values)
            np.testing.assert_array_equal(f[name][:], values)


@pytest.mark.parametrize("y, kind", [
    (np.array([11, 211] * 10), "i"), (np.array([b"ant", b"wasp"] * 10), "S"),
    (1e9 + X[:, 0], "f"), (1e-20 * X[:, :2], "f"), ((X > 0).astype("i1"), "u"),
])
def test_hdf5_output_agrees_with_csv(y, kind):
    train(write_hdf5(x=X, y=y))
    columns = predict("data.h5")
    run("ffnn_predict", "ffnn-run", "data.h5", "-o", "out.h5")
    with h5py.File("out.h5") as f:
        prediction = f["prediction"][:]
        numbers = f["prediction" if kind == "f" else "probability"][:]
        assert f.attrs["format"] == b"ffnn-predictions"
    assert prediction.dtype.kind == kind and prediction.shape == y.shape
    if kind in "iS":
        assert list(prediction.astype(str)) == columns.pop("prediction")
    if kind == "u":
        np.testing.assert_array_equal(prediction, numbers > 0.5)
    printed = np.array(list(columns.values()), float).T.reshape(numbers.shape)
    np.testing.assert_allclose(printed.astype(numbers.dtype), numbers, rtol=1e-14)


def test_many_rows_keep_their_order_on_any_threads():
    train_linear(write("a,y\n1,2\n3,4\n"), "--target", "y")
    write("a\n" + "".join(f"{i}\n" for i in range(150_000)))
    for threads in [1, 3]:
        assert_predicts_from(range(150_000), "table.csv", "--threads", threads)


def test_outputs_that_are_not_files(trained):
    assert predict("train.csv", "-o", "/dev/stdout") == trained
    assert predict("/dev/stdin", input=Path("train.csv").read_text()) == trained
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        run("ffnn_predict", "ffnn-run", "train.csv", "-o", "pipe")
        assert len(pipe.readlines()) == 1 + len(ROWS)


def test_the_output_never_replaces_an_input(trained):
    os.symlink("train.csv", "link.csv")
    for output in ["train.csv", "link.csv", "ffnn-run/model.h5"]:
        result = run("ffnn_predict", "ffnn-run", "train.csv", "-o", output, code=2)
        assert "also an input" in result.stderr
    result = run("ffnn_predict", "ffnn-run", "train.csv", "-o", "ffnn-run/checkpoint.h5", code=2)
    assert "is not replaced" in result.stderr
