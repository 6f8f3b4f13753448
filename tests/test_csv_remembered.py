"""A model reads later files as its training files were read."""

import json

import numpy as np
import pytest

from support import run
from table_files import (assert_predicts_from, predict, refusal, train, train_linear, write,
                         write_hdf5)

REGIONS = "a,y\n" + "-1,NA\n0,AS\n1,EU\n" * 20


def evaluated_rows(path):
    return json.loads(run("ffnn_eval", "ffnn-run", path, "--json").stdout)["rows"]


def test_a_class_may_be_named_like_a_missing_value():
    train(write(REGIONS), "--target", "y", "--not-missing", "NA")
    assert len(predict("table.csv")) == 4
    assert evaluated_rows("table.csv") == 60


def test_a_prepared_dataset_keeps_what_is_not_missing():
    run("ffnn_prepare", write(REGIONS), "--target", "y", "--not-missing", "NA", "-o", "data.h5")
    train("data.h5")
    assert evaluated_rows("table.csv") == 60


def test_a_value_cannot_be_both_missing_and_not():
    assert "both" in refusal(REGIONS, "--missing", "NA", "--not-missing", "NA")


def predicted(content):
    return predict(write(content, "new.csv"))["y"]


def test_the_order_of_dates_settles_what_a_later_file_leaves_open():
    train(write("day,y\n13/01/2020,0.5\n02/03/2020,1.5\n05/06/2020,2.5\n"), "--target", "y")
    assert predicted("day\n03/04/2020\n") == predicted("day\n2020-04-03\n")
    assert predicted("day\n03/04/2020\n03/14/2020\n") == predicted("day\n2020-03-04\n2020-03-14\n")


def test_the_first_year_is_remembered():
    train(write("born,y\n1/13/55,0.5\n1/13/99,1.5\n"), "--target", "y", "--first-year", 1930)
    assert predicted("born\n1/2/60\n") == predicted("born\n1960-01-02\n")


def test_the_decimal_mark_is_remembered_with_its_delimiter():
    train(write("a;b;y\n0,5;1;0,5\n2000;2;1,5\n"), "--target", "y")
    assert predicted("a;b\n1.234;1\n") == predicted("a,b\n1234,1\n")
    assert predicted("a,b\n1.234,1\n") == predicted("a;b\n1,234;1\n")


@pytest.mark.parametrize("encoding", ["cp1252", "UTF-16"])
def test_the_encoding_and_the_delimiter_are_remembered(encoding):
    text = "town:y\nKöln:0.5\nBonn:1.5\n"
    train(write(text.encode(encoding)), "--target", "y", "--encoding", encoding, "--delimiter", ":")
    expected = predicted("town\nKöln\nBonn\n")
    assert predicted(text.encode(encoding)) == expected
    late = "town:y\n" + f"Bonn:{'1' * 200}\n" * 6000 + "Köln:1\n"
    found = predicted(late.encode(encoding))[-2:]
    assert list(map(float, found)) == pytest.approx(list(map(float, expected[::-1])), rel=1e-5)


def test_words_with_no_header_are_remembered_as_such():
    train(write("red,round,u\nblue,flat,v\n"), "--no-header", "--target", "3")
    assert len(predict(write("red,flat\nblue,round\n", "new.csv"))["prediction"]) == 2


def test_signs_as_labels_and_a_kept_name_with_a_comma():
    train(write('"a, b",y\n1,+\n2,-\n'), "--target", "y")
    columns = predict("table.csv", "--keep", "a, b,y")
    assert (columns["a, b"], columns["y"]) == (["1", "2"], ["+", "-"])


def test_a_spreadsheet_serial_is_not_taken_for_a_date():
    train(write("day,y\n2020-01-01,0.5\n2020-02-01,1.5\n"), "--target", "y")
    for path in write("day\n43831\n", "new.csv"), write_hdf5(day=[43831.0]):
        assert "not a date but a number" in run("ffnn_predict", "ffnn-run", path, code=2).stderr


def test_a_skipped_row_of_units_is_noted():
    trained = train(write("a,y\n[m],[s]\n1,0.5\n2,1.5\n"), "--target", "y")
    assert "skipped: 1 row of units" in trained.stdout
    assert "1 row was taken for units" in run("ffnn_predict", "ffnn-run", "table.csv").stderr
    assert "units" not in run("ffnn_predict", "ffnn-run", write("a\n1\n")).stderr


def test_transposed_arrays_are_remembered_unless_they_fit_only_as_they_are():
    x = np.random.default_rng(0).normal(size=(20, 3))
    train_linear(write_hdf5(x=x.T, y=x[:, 0]), "--transpose")
    assert_predicts_from(x, "data.h5")
    assert_predicts_from(x[:3], write_hdf5("square.h5", x=x[:3].T))
    assert_predicts_from(x, write_hdf5("by_rows.h5", x=x))
