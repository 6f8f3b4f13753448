"""A model reads later files as its training files were read."""

import json

import pytest

from support import run
from table_files import predict, refusal, train, write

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
