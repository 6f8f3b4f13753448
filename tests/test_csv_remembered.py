"""A model reads later files as its training files were read."""

import json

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
