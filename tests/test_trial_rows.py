"""What trials compare, and on which rows."""

from pathlib import Path

import numpy as np
import pytest

from jobs import the_error
from runs import train, write_csv, write_hdf5
from test_trials import QUICK, noisy_classes, scores, table, winner

SWEEP = ["--try", "--lr 0.02", "--try", "--lr 0.01"]


@pytest.mark.parametrize("option", [dict(dropout=0.1), dict(activation="tanh"),
                                    dict(layer_norm=True)], ids=str)
def test_an_option_of_hidden_layers_rules_out_the_linear_recipe(option):
    x = np.random.default_rng(0).normal(size=(200, 2))
    done = train(write_hdf5("data.h5", x=x, y=x.sum(1)), **QUICK, **option)
    assert [row["recipe"] for row in table(done)] == ["usual", "smooth", "sharp"]


def test_a_new_label_in_the_validation_file_has_no_say_in_the_trials():
    x, y, _ = noisy_classes(250)
    y = [*np.where(y[:-1], "up", "down"), "level"]
    files = [write_csv(f"{end}.csv", a=x[begin:end, 0], y=y[begin:end])
             for begin, end in [(0, 200), (200, 249), (200, 250)]]
    clean, mixed = (train(files[0], target="y", validation_data=held, out=f"run{i}", **QUICK)
                    for i, held in enumerate(files[1:]))
    assert scores(mixed) == scores(clean)


def test_with_no_validation_trials_still_keep_groups_together():
    """The traits give a patient away, and say nothing of the outcome."""
    g = np.random.default_rng(0)
    who = np.repeat(np.arange(60), 8)
    data = write_csv("a.csv", patient=who, **dict(zip("abcde", g.normal(size=(60, 5))[who].T)),
                     y=g.normal(size=60)[who])
    done = train(data, *SWEEP, target="y", validation=0, **QUICK | dict(epochs=30))
    assert done.settings["split"] == "group:patient" and float(winner(done)["val_loss"]) > 0.3


@pytest.mark.parametrize("step", [1, -1])
def test_with_no_validation_trials_are_scored_on_the_latest_rows(step):
    """Only the latest fifth lies higher, which the other rows do not foretell."""
    a, t = np.random.default_rng(0).normal(size=200), np.arange(200)[::step]
    data = write_csv("a.csv", t=t, a=a, y=a + 30 * (t >= 160))
    done = train(data, *SWEEP, target="y", features="a", split="last:t", validation=0,
                 monitor="rmse", **QUICK)
    assert float(winner(done)["val_rmse"]) == pytest.approx(30, abs=1)


def test_a_trial_that_epochs_keeps_short_is_not_run_again():
    x, y, _ = noisy_classes(200)
    done = train(write_hdf5("data.h5", x=x, y=y), **QUICK)
    assert all(row["val_loss"] and not row["val_loss_longer"] for row in table(done))


def test_a_sweep_in_which_all_diverge_has_no_winner():
    x, y, _ = noisy_classes(200)
    failed = train(write_hdf5("data.h5", x=x, y=y), "--try", "--lr 1e29", "--try", "--lr 1e30",
                   optimizer="sgd", code=1, **QUICK)
    assert "every candidate" in the_error(failed) and "won" not in failed.stdout


@pytest.mark.parametrize("option, ranks", [("validation_data", None), ("test_data", 2)])
@pytest.mark.parametrize("cell, words", [(-9999, "--missing -9999"), ("five", "five")])
def test_a_bad_held_out_file_is_refused_before_any_trial(option, ranks, cell, words):
    a = np.random.default_rng(0).normal(size=200)
    held = write_csv("held.csv", a=a, y=[*a[1:], cell])
    refused = train(write_csv("a.csv", a=a, y=a), target="y", **{option: held}, ranks=ranks, code=2,
                    **QUICK)
    assert words in refused.stderr and not Path("run/.trials.json").exists()
