"""ffnn_report's table of several runs."""

import json
from pathlib import Path

import numpy as np
import pytest

from pages import SMALL, Page, curve, read_table
from runs import each_case, held_copy, train, write_csv, write_hdf5
from support import run


def test_several_runs_are_ranked():
    rates = {"sweep/slow": 1e-5, "sweep/=1+1": 3e-2, "sweep/middle": 3e-3}
    models = [train(curve(), out=name, lr=lr, **SMALL) for name, lr in rates.items()]
    page, table = Page(*rates, "sweep/slow/", "--csv", "runs.csv"), read_table()
    assert [row["run"] for row in table] == ["'=1+1", "middle", "slow"]
    assert [float(row["lr"]) for row in table] == [3e-2, 3e-3, 1e-5]
    assert float(table[2]["val_r2"]) == pytest.approx(models[0].summary["validation"]["r2"])
    assert "hidden" not in table[0] and page.marks("Loss", "best") == 3
    assert "The best model: =1+1" in page.texts
    Page(*rates, "--csv", "runs.csv", "--by", "r2")
    assert read_table() == table
    assert "did you mean rmse?" in run("ffnn_report", *rates, "--by", "rsme", code=2).stderr


def test_average_precision_rises_and_several_targets_are_compared_in_one_unit():
    x = np.random.default_rng(0).normal(size=(600, 2))
    write_hdf5("rare.h5", x=x, y=1 * (x[:, 0] > 1))
    for name, lr in dict(idle=0, learnt=0.03).items():
        train("rare.h5", out=name, lr=lr, monitor="average_precision", **SMALL)
    assert "Average precision, validation" in Page("learnt").texts
    Page("idle", "learnt", "--csv", "runs.csv")
    first, second = read_table()
    assert float(first["val_average_precision"]) > float(second["val_average_precision"])
    write_hdf5("two.h5", x=x, y=x * [1, 1e6])
    for name in "0", "1":
        train("two.h5", out=name, target_weights=f"y[{name}]=3", **SMALL)
    assert any("Ranked by val_nrmse" in text for text in Page("0", "1").texts)
    texts = Page("0").texts
    assert "Normalised RMSE, validation" in texts and "RMSE, validation" not in texts


def test_the_table_has_the_calibrated_models_loss():
    x = np.linspace(-1, 1, 400)
    model = train(write_hdf5("data.h5", x=x[:, None], y=1 * (x > 0)), label_smoothing=0.3, lr=0.05,
                  **SMALL)
    Page("run", "--csv", "runs.csv")
    loss = float(read_table()[0]["val_loss"])
    assert loss == model.summary["validation"]["loss"] < 0.9 * model.history["val_loss"].min()


def pair(first, second):
    """Two runs with each of two sets of options: a0, a1, b0 and b1."""
    x, w = np.random.default_rng(0).uniform(0.1, 1, size=(2, 300))
    write_csv("data.csv", x=x, w=w, y=x * x, z=1 - x, kind=np.where(x > 0.8, "rare", "usual"))
    for name, options in dict(a=first, b={**first, **second}).items():
        for seed in 0, 1:
            train("data.csv", features="x", out=f"{name}{seed}", seed=seed, **SMALL, **options)
    return "a0", "a1", "b0", "b1"


def groups(*arguments):
    page = Page(*arguments, "--csv", "runs.csv")
    found = {}
    for row in read_table():
        found.setdefault(row.get("group"), []).append(row)
    for rows in found.values():
        assert [row["rank"] for row in rows] == [str(i + 1) for i in range(len(rows))]
    return sorted(sorted(row["run"] for row in rows) for rows in found.values()), page


APART = [["a0", "a1"], ["b0", "b1"]]


@pytest.mark.parametrize("target, change, metric", [
    ("kind", dict(class_weight="balanced"), "log_loss"),
    ("kind", dict(label_smoothing=0.2), "log_loss"),
    ("y", dict(loss="mae"), "rmse"),
    ("y", dict(transform="y=log"), "rmse"),
    ("y,z", dict(target_weights="y=0.01"), "nrmse"),
])
def test_unlike_losses_are_never_ranked(target, change, metric):
    names = pair(dict(target=target), change)
    found, page = groups(*names)
    assert found == [list(names)] and f"Ranked by val_{metric}," in page.after("4 runs")
    values = [float(row[f"val_{metric}"]) for row in read_table()]
    assert values == sorted(values) and "val loss" not in page.tables()[0][0]
    assert groups(*names, "--by", "loss")[0] == APART


@each_case(dict(weight="w"), dict(split_seed=1), dict(validation=0.3), dict(target="z"))
def test_runs_on_other_rows_or_weights_are_ranked_apart(case):
    names = pair(dict(target="y"), case)
    found, page = groups(*names)
    assert found == APART
    assert f"groups differ in --{next(iter(case)).replace('_', '-')}." in page.after("4 runs")
    Page("a0", "b0", "--csv", "runs.csv")
    assert [row["rank"] for row in read_table()] == ["", ""]
    summary = json.loads(Path("a0/summary.json").read_text())
    del summary["validation_fingerprint"]  # as in an older folder
    Path("a0/summary.json").write_text(json.dumps(summary))
    assert groups(*names)[0] == APART


def test_training_losses_are_ranked_only_where_dropout_is_alike():
    assert groups(*pair(dict(target="y", validation=0, dropout=0), dict(dropout=0.3)))[0] == APART


def test_rows_are_known_by_their_content_and_not_their_path():
    train(curve(), out="a", **SMALL)
    train(held_copy("data.h5"), out="b", ranks=2, **SMALL)
    assert groups("a", "b")[0] == [["a", "b"]]
    x = np.linspace(-1, 1, 400)
    train(write_hdf5("data.h5", x=x[:, None], y=np.sin(x) / 1000), out="c", **SMALL)
    Page("a", "b", "c", "--csv", "runs.csv")
    last = read_table()[2]
    assert (last["run"], last["group"], last["rank"]) == ("c", "2", "")


def test_settings_share_a_cell_once_their_columns_would_not_fit():
    many = dict(activation="tanh", dropout=0.1, layer_norm=True, schedule="linear", warmup=0.25,
                weight_decay=0.5, betas="0.8,0.9", clip_norm=2, average=0.5, patience=9)
    for name, options in dict(a={}, b=dict(seed=1), c=many).items():
        train(curve(), out=name, **SMALL, **options)
    assert {row["run"]: row["seed"] for row in Page("a", "b").tables()[0]} == {"a": "0", "b": "1"}
    (row,) = (row for row in Page("a", "c", "--csv", "runs.csv").tables()[0] if row["run"] == "c")
    assert len(row) == 8 and "weight-decay 0.5" in row["settings that differ"]
    assert {name.replace("_", "-") for name in many} < set(read_table()[0])
