"""--preset surrogate: what it tries, what it chooses, and the refit."""

import numpy as np
import pytest

from jobs import assert_same_run, write_data
from runs import PAUSED, each_case, train, write_csv, write_hdf5
from test_bfgs import wave

QUICK = dict(preset="surrogate", trials=None, threads=1, epochs=20)
SIZES = ["compact", "wide", "deep"]


def tried(run):
    return [row["recipe"] for row in run.summary["trials"] or []]


def test_bfgs_wins_on_a_smooth_function_and_learns_every_row():
    run = train(write_hdf5("data.h5", **wave(300)), **QUICK | dict(epochs=900),
                test_data=write_hdf5("test.h5", **wave(500, seed=1)))
    assert tried(run) == ["muon", *SIZES] and run.settings["optimizer"] == "bfgs"
    assert run.summary["test"]["rmse"] < 5e-4
    assert "went on to learn from all rows" in run.stdout


@pytest.mark.parametrize("settings, recipes", [
    (dict(optimizer="bfgs"), SIZES), (dict(optimizer="bfgs", preset=None), SIZES),
    (dict(hidden="8"), ["muon", "compact"])], ids=str)
def test_given_options_narrow_the_candidates(settings, recipes):
    assert tried(train(write_hdf5("data.h5", **wave(150)), **QUICK | settings)) == recipes


@each_case(dict(trials="off"), dict(optimizer="muon"), dict(lr=0.001), dict(batch_size=16),
           dict(dropout=0.1), dict(precision="bf16"), dict(hidden="100,100"))
def test_an_option_that_rules_out_bfgs_leaves_muon(case):
    run = train(write_hdf5("data.h5", **wave(150)), **QUICK | case)
    assert (tried(run), run.settings["optimizer"], run.stderr) == ([], "muon", "")


def test_a_wide_table_gets_only_the_networks_that_bfgs_is_quick_on():
    x = np.random.default_rng(0).normal(size=(150, 250))
    assert tried(train(write_hdf5("data.h5", x=x, y=x[:, 0]), **QUICK)) == ["muon", "compact"]


def test_a_column_of_many_categories_is_no_obstacle():
    columns = dict(shop=[f"s{i % 280}" for i in range(1400)], y=np.sin(np.arange(1400)))
    run = train(write_csv("data.csv", **columns), target="y", **QUICK | dict(epochs=2),
                test_data=write_csv("test.csv", shop=["s1", "s2"], y=[0.5, 0.25]))
    assert run.settings["optimizer"] == "muon"


def test_its_settings_repeat_the_run_and_a_pause_changes_nothing():
    data = write_hdf5("data.h5", **wave(150))
    settings = QUICK | dict(optimizer="bfgs", epochs=90)
    unbroken = train(data, out="unbroken", **settings)
    for step in 50, 95:
        train(data, stop_after=step, code=PAUSED, **settings)
    assert_same_run(train(data, **settings), unbroken)
    assert_same_run(train(config="unbroken/settings.json", out="again", trials=None, threads=1),
                    unbroken)


@pytest.mark.parametrize("split, refit, expected", [
    ("content", None, False), ("content", "on", True), ("last", None, True),
    ("last", "off", False)])
def test_refit_follows_the_split_unless_it_is_given(split, refit, expected):
    run = train(write_data(), split=split, refit=refit, epochs=4)
    assert (run.summary["epoch"] > 4) == ("learnt" in run.stdout) == expected
    assert run.summary["train_rows"] + run.summary["validation_rows"] == 400


def test_validation_rows_are_unseen_until_the_refit():
    x = np.random.default_rng(0).normal(size=(120, 10))
    data = write_hdf5("data.h5", x=x, y=np.random.default_rng(1).normal(size=120))
    run = train(data, refit="on", optimizer="bfgs", epochs=300, validation=0.3)
    last = np.flatnonzero(run.history["step"] == 300)[0]
    assert run.history["train_loss"][last] < 0.01 and run.history["val_loss"][last] > 0.5
    assert run.summary["step"] - 300 <= run.summary["best_step"] / 3 + 1


@pytest.mark.parametrize("refit", ["on", "off"])
def test_the_plan_counts_features_and_explains_a_batch_that_holds_validation_rows(refit):
    x = np.random.default_rng(0).random((100, 2))
    plan = train(write_hdf5("data.h5", x=x, y=x.sum(axis=1)), optimizer="bfgs", refit=refit,
                 validation=0.3, dry_run=True).stdout
    words = " ".join(plan.split())
    assert "features 2 from 2 inputs:" in words
    assert ("at batch 100 (validation rows too, which count only" in words) == (refit == "on")


def test_folds_of_bfgs_are_never_refitted():
    run = train(write_hdf5("data.h5", **wave(150)), folds=3, optimizer="bfgs", refit="on",
                **QUICK | dict(trials="off", threads=2, epochs=300))
    once = train("data.h5", out="without", folds=3, optimizer="bfgs",
                 **QUICK | dict(trials="off", epochs=300))
    assert run.summary["validation"] == once.summary["validation"]
    assert run.summary["validation"]["rmse"] < 0.01
