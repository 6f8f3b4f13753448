"""Files through training and scoring: weights, labels, and the places that errors name."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest

from runs import held_copy
from support import run
from table_files import predict, summary, train, write, write_hdf5

RANDOM = np.random.default_rng(0)
A, W, Y = RANDOM.uniform(1, 2, size=(3, 30)).round(3)


def table(name="table.csv", **columns):
    rows = [columns, *zip(*columns.values())]
    return write("".join(",".join(map(str, row)) + "\n" for row in rows), name)


def evaluate(*arguments, **settings):
    result = run("ffnn_eval", "ffnn-run", *arguments, "--json", **settings)
    return json.loads(result.stdout), result.stderr


def test_scoring_uses_the_weights_that_training_did():
    run("ffnn_prepare", table(a=A, area=W, y=Y), "--target", "y", "--weight", "area", "-o", "d.h5")
    train("d.h5", "--test-data", "table.csv")
    errors = abs(np.array(predict("table.csv")["y"], float) - Y)
    weighted = pytest.approx(np.average(errors, weights=W))
    assert json.loads(Path("ffnn-run/summary.json").read_text())["test"]["mae"] == weighted
    metrics, notes = evaluate("table.csv")
    assert metrics["mae"] == weighted and notes == ""
    metrics, notes = evaluate(table("bare.csv", a=A, y=Y))
    assert metrics["mae"] == pytest.approx(errors.mean()) and "lacks 'area'" in notes
    metrics, _ = evaluate(table("other.csv", a=A, area=W, y=Y, cost=Y), "--weight", "cost")
    assert metrics["mae"] == pytest.approx(np.average(errors, weights=Y))


def test_a_glob_names_the_weight_in_held_out_files_too():
    train(table(a=A, area=W, y=Y), "--target", "y", "--weight", "ar*",
          "--test-data", held_copy("table.csv"))
    errors = abs(np.array(predict("table.csv")["y"], float) - Y)
    test = json.loads(Path("ffnn-run/summary.json").read_text())["test"]
    assert test["mae"] == pytest.approx(np.average(errors, weights=W))


def test_weights_that_only_some_files_have_do_not_go_unnoticed():
    files = write_hdf5("bare.h5", x=A, y=Y), write_hdf5("weighted.h5", x=A, y=Y, weight=W)
    assert "weighted.h5 has the row weights" in train(*files, code=2).stderr
    assert "60 training rows" in train(*files, "--features", "x").stdout
    assert "weighted by 'weight'" in evaluate("weighted.h5")[1]


def test_times_counted_from_different_dates_are_put_right():
    for year, first in [(2000, 366), (2001, 0)]:
        with h5py.File(write_hdf5(f"{year}.h5", time=first + np.arange(30), a=A, y=Y), "a") as f:
            f["time"].attrs["units"] = f"days since {year}-01-01"
    train("2000.h5", "2001.h5")
    assert evaluate("2000.h5")[0] == evaluate("2001.h5")[0]


def test_a_row_with_no_target_needs_no_weight():
    train(table(a=[1, *A], w=["", *W], y=["", *Y]), "--target", "y", "--weight", "w")
    metrics, notes = evaluate("table.csv")
    assert metrics["rows"] == 30 and "1 row was left out for a missing target" in notes


def test_eval_and_predict_give_the_same_notes_on_standard_input():
    train(table(a=A, c=["u", "v"] * 15, y=Y), "--target", "y")
    text = "a,c,y\n1,new,1\n,,\n,u,2\n"
    notes = run("ffnn_predict", "ffnn-run", "-", input=text).stderr
    assert len(notes.splitlines()) == 3
    assert evaluate("-", input=text)[1] == notes.replace("ffnn_predict", "ffnn_eval")


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("row, option, expected", [
    ("1,,1.5", "--weight=w", "second.csv, line 3004, column 'w': the weight is missing"),
    ("0,1,1.5", "--transform=a=log", "second.csv, line 3004: a is 0"),
    ("1,1,1.5", "--task=multilabel", "second.csv, line 3004: the target y is 1.5"),
])
def test_training_names_the_line_of_the_text_that_it_converted(row, option, expected, ranks):
    first = write("a,w,y\n" + "1,1,0\n2,1,1\n" * 5, "first.csv")
    second = write("# notes\na,w,y\n\n" + "1,1,0\n" * 3000 + row + "\n1,1,0\n", "second.csv")
    assert expected in train(first, second, "--target", "y", option, code=2, ranks=ranks).stderr


def test_a_label_that_cannot_be_learnt_is_named_with_its_file_and_line():
    train(table(a=A, y=[0, 1] * 15), "--target", "y")
    held = write("a,y\n\n1,0\n1,7\n" + "2,1\n" * 3000, "held.csv")
    message = train(held, "--init-from", "ffnn-run", "--out", "tuned", code=2).stderr
    assert "held.csv, line 4: the label 7" in message


@pytest.mark.parametrize("labels", [["01", "02", "10"], ["9007199254740992", "9007199254740993"]])
def test_labels_that_a_number_would_change_keep_their_spelling(labels):
    train(table(a=A, y=labels * 15), "--target", "y")
    predicted = predict("table.csv")
    assert list(predicted)[1:] == [f"p_{label}" for label in labels]
    assert set(predicted["prediction"]) <= set(labels)


def test_a_quantity_with_leading_zeros_is_still_a_number():
    text = "a,y\n" + "".join(f"{i % 7},{3 * i:04}\n" for i in range(30))
    assert "target: y (number)" in summary(text, "--target", "y")


def test_numbers_with_a_unit_are_not_called_free_text():
    text = "a,mass,y\n" + "".join(f"{i % 7},{i}.5 kg,{i}\n" for i in range(30))
    assert "(numbers with a unit; remove it to use them): mass" in summary(text, "--target", "y")


def test_training_from_a_pipe_goes_through_prepare():
    text = Path(table(a=A, y=Y)).read_text()
    assert "ffnn_prepare - -o" in train("-", "--target", "y", input=text, code=2).stderr
    assert "30 rows" in run("ffnn_prepare", "-", "-o", "data.h5", input=text).stdout


def test_an_output_is_not_named_like_another_format():
    train(table(a=A, y=Y), "--target", "y")
    run("ffnn_predict", "ffnn-run", "table.csv", "-o", "out.mat", code=2)
    run("ffnn_prepare", "table.csv", "-o", write("a,y\n", "test.csv"), code=2)
    assert not Path("out.mat").exists() and Path("test.csv").read_text() == "a,y\n"
